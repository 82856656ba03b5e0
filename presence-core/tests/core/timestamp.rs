//! Instants and their text.

use presence_core::Timestamp;
use serde_json::{from_value, json};

use crate::{
    generate::for_seeds,
    support::{at, value},
};

const LAST: i64 = 253_402_300_799_999;

#[test]
fn instants_are_written_with_three_decimals() {
    for (millis, text) in [
        (0, "1970-01-01T00:00:00.000Z"),
        (951_827_696_007, "2000-02-29T12:34:56.007Z"),
        (LAST, "9999-12-31T23:59:59.999Z"),
    ] {
        assert_eq!(format!("{0} {0:?}", at(millis)), format!("{text} {text}"));
        assert_eq!(from_value::<Timestamp>(json!(text)).unwrap().as_millis(), millis);
    }
}

#[test]
fn only_the_years_1970_to_9999_are_instants() {
    for millis in [i64::MIN, -1, LAST + 1, i64::MAX] {
        assert_eq!(Timestamp::from_millis(millis), None);
    }
}

#[test]
fn text_round_trips_and_sorts_as_time_does() {
    for_seeds(500, |rng| {
        let [a, b] = [(); 2].map(|()| at(rng.i64(0..=LAST)));
        assert_eq!(from_value::<Timestamp>(value(a)).unwrap(), a);
        assert_eq!(a.to_string().cmp(&b.to_string()), a.cmp(&b));
    });
}

#[test]
fn any_other_text_is_refused() {
    for text in [
        "",
        "2027-12-04T03:01:14Z",
        "2027-12-04 03:01:14.731Z",
        "2027-12-04T03:01:14.731+00:00",
        "2027-02-29T03:01:14.731Z",
        "2027-12-04T24:00:00.000Z",
        "2027-12-+4T03:01:14.731Z",
        "1969-12-31T23:59:59.999Z",
        "2027-12-0é03:01:14.731Z",
    ] {
        assert!(from_value::<Timestamp>(json!(text)).is_err(), "{text}");
    }
}
