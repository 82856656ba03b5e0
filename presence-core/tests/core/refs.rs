//! Minting and reading refs.

use std::{collections::HashSet, thread};

use presence_core::__private::refs::{RefKind, UuidV7, format_ref, parse_ref, uuid_v7_millis};

use crate::{generate::for_seeds, support::at};

const UUID: &str = "01234567-89ab-77ff-bf03-040506070809";

#[test]
fn a_uuid_holds_the_time_a_counter_and_the_random_bytes() {
    let (uuids, now) = (UuidV7::default(), 0x0123_4567_89ab);
    let random = [0xff, 0xff, 0xff, 3, 4, 5, 6, 7, 8, 9];
    assert_eq!(uuids.next(at(now), random), UUID);
    assert_eq!(uuids.next(at(now), [0; 10]), "01234567-89ab-7800-8000-000000000000");
    assert_eq!(uuids.next(at(now - 9), [1; 10]), "01234567-89ab-7801-8101-010101010101");
    assert_eq!(uuids.next(at(now + 1), [1; 10]), "01234567-89ac-7101-8101-010101010101");
    assert_eq!(uuid_v7_millis(UUID), Some(now as u64));
}

#[test]
fn a_full_counter_moves_the_time_on_and_restarts() {
    let uuids = UuidV7::default();
    let minted: Vec<_> = (0..2_050).map(|_| uuids.next(at(0), [0xff; 10])).collect();
    assert!(minted[2_048].starts_with("00000000-0000-7fff-"));
    assert!(minted[2_049].starts_with("00000000-0001-77ff-"));
    assert!(minted.is_sorted_by(|a, b| a < b));
}

#[test]
fn uuids_strictly_increase_on_frozen_and_backward_clocks() {
    for (steps, count) in [(0..=0, 20_000), (-3..=0, 5_000), (-2..=2, 5_000)] {
        for_seeds(1, |rng| {
            let (uuids, mut now, mut last) = (UuidV7::default(), 1_000_000, String::new());
            for _ in 0..count {
                now += rng.i64(steps.clone());
                let uuid = uuids.next(at(now), std::array::from_fn(|_| rng.u8(..)));
                assert!(uuid > last, "{uuid} follows {last}");
                last = uuid;
            }
            assert!(uuid_v7_millis(&last).unwrap() >= now as u64);
        });
    }
}

#[test]
fn threads_never_mint_the_same_uuid() {
    let uuids = UuidV7::default();
    let mint = || (0..2_000).map(|_| uuids.next(at(5), [0; 10])).collect::<Vec<_>>();
    let minted: HashSet<_> = thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(mint)).into_iter().flat_map(|t| t.join().unwrap()).collect()
    });
    assert_eq!(minted.len(), 8_000);
}

#[test]
fn refs_parse_strictly() {
    for &kind in RefKind::ALL {
        let text = format_ref(kind, UUID);
        assert_eq!(text, format!("arcane:{kind}:{UUID}"));
        assert_eq!(parse_ref(&text, None), Ok((kind, UUID)));
        assert_eq!(parse_ref(&text, Some(RefKind::Agent)).is_ok(), kind == RefKind::Agent);
    }
    let mut uuids = vec![
        UUID.to_uppercase(),
        UUID.replace("-77ff", "-47ff"),
        UUID.replace("-bf03", "-cf03"),
        UUID.replace('-', ""),
        format!("{UUID} "),
        String::new(),
    ];
    uuids.extend((0..36).map(|at| format!("{}g{}", &UUID[..at], &UUID[at + 1..])));
    for uuid in uuids {
        assert!(parse_ref(&format_ref(RefKind::Session, &uuid), None).is_err(), "{uuid}");
        assert_eq!(uuid_v7_millis(&uuid), None);
    }
    for start in ["", "arcane:", "arcane:spell:", "Arcane:agent:"] {
        assert!(parse_ref(&format!("{start}{UUID}"), None).is_err(), "{start}");
    }
}
