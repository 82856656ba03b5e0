//! Each window and limit, just inside and just outside, by a clock that the test moves.

use ed25519_dalek::{Signer, SigningKey};
use presence_host::Timestamp;
use serde_json::json;
use tempfile::TempDir;

use crate::{
    __private::{Base, Credentials, Device, Gate, Message, Refusal, Registry, Scope},
    encoding::{digest, to_base64url},
    gate::MAX_REFUSED_CODES,
    list::{MAX_CODES, MAX_DEVICES},
    nonces::SLOTS,
};

const START: i64 = 1_800_000_000;

fn at(millis: i64) -> Timestamp {
    Timestamp::from_millis(START * 1_000 + millis).unwrap()
}

fn key(number: u8) -> SigningKey {
    SigningKey::from_bytes(&[number; 32])
}

fn public_key(number: u8) -> String {
    to_base64url(key(number).verifying_key().as_bytes())
}

struct Store(TempDir, Gate);

impl Store {
    fn new() -> Self {
        Self::within(TempDir::new().unwrap())
    }

    fn within(folder: TempDir) -> Self {
        let gate = Gate::new(Registry::new(folder.path().into()));
        Self(folder, gate)
    }

    fn add(&self, number: u8) -> Result<Device, Refusal> {
        self.1.registry.add("lamp", &public_key(number), &[Scope::Read], at(0))
    }

    /// A request that key 0 signed at one second, and that arrives at another.
    fn ask(&self, device: &Device, nonce: &str, signed: i64, now: i64) -> Result<(), Refusal> {
        let (id, time) = (device.id.as_str(), (START + signed).to_string());
        let text = ["PRESENCE-SIG-1", "GET", "/", &digest(b""), id, &time, nonce].join("\n");
        let signature = to_base64url(&key(0).sign(text.as_bytes()).to_bytes());
        let headers =
            [("Device", id), ("Timestamp", &time), ("Nonce", nonce), ("Signature", &signature)];
        let values = |name: &str| {
            headers.iter().filter(|it| name.ends_with(it.0)).map(|it| it.1.as_bytes()).collect()
        };
        let message = Message { method: "GET", target: "/", body: b"" };
        self.1.admit(&Credentials::read(values)?, &message, at(now * 1_000)).map(drop)
    }

    fn invite(&self) -> String {
        let base = "https://desk.example".parse().unwrap();
        let url = self.1.registry.invite(&base, &[Scope::Seen], at(0)).unwrap().url;
        url.strip_prefix("https://desk.example/#pair=").unwrap().to_owned()
    }

    fn pair(&self, code: &str, number: u8, millis: i64) -> Result<Device, Refusal> {
        let body = json!({"code": code, "public_key": public_key(number), "name": "phone"});
        self.1.pair(body.to_string().as_bytes(), at(millis))
    }
}

#[test]
fn a_timestamp_may_be_a_minute_old_or_five_seconds_early() {
    let store = Store::new();
    let device = store.add(0).unwrap();
    let answers = [-61, -60, 5, 6].map(|signed| store.ask(&device, &signed.to_string(), signed, 0));
    assert_eq!(answers, [Err(Refusal::BadTimestamp), Ok(()), Ok(()), Err(Refusal::BadTimestamp)]);
}

#[test]
fn a_nonce_stays_used_after_a_restart_and_when_the_clock_is_set_back() {
    let store = Store::new();
    let device = store.add(0).unwrap();
    store.ask(&device, "first", 0, 0).unwrap();
    store.ask(&device, "later", 3_600, 3_600).unwrap();
    assert_eq!(Store::within(store.0).ask(&device, "first", 0, 0), Err(Refusal::UsedNonce));
}

#[test]
fn a_full_file_of_nonces_gives_up_only_one_that_is_void() {
    let store = Store::new();
    let device = store.add(0).unwrap();
    store.ask(&device, "old", 0, 0).unwrap();
    store.ask(&device, "young", 30, 30).unwrap();
    let path = store.0.path().join("nonces").join(&device.id);
    let slots = std::fs::read(&path).unwrap();
    let (old, young) = slots.split_at(slots.len() / 2);
    std::fs::write(&path, [&young.repeat(SLOTS - 1), old].concat()).unwrap();

    assert_eq!(store.ask(&device, "new", 60, 60), Err(Refusal::TooManyRequests(1)));
    assert_eq!(store.ask(&device, "new", 61, 61), Ok(()));
    assert_eq!(store.ask(&device, "young", 30, 61), Err(Refusal::UsedNonce));
    assert_eq!(store.ask(&device, "newer", 61, 61), Err(Refusal::TooManyRequests(30)));
    // A clock that had run ahead locks nobody out.
    assert_eq!(store.ask(&device, "newer", -3_600, -3_600), Ok(()));
    assert_eq!(std::fs::read(&path).unwrap().len(), SLOTS * old.len());
}

#[test]
fn a_key_that_is_enrolled_again_is_another_device() {
    let store = Store::new();
    let first = store.add(0).unwrap();
    store.ask(&first, "nonce", 0, 0).unwrap();
    store.1.registry.revoke(&first.id).unwrap();
    assert_ne!(store.add(0).unwrap().id, first.id);
    assert_eq!(store.ask(&first, "nonce", 0, 0), Err(Refusal::UnknownDevice));
}

#[test]
fn a_code_works_once_within_two_minutes() {
    let store = Store::new();
    let code = store.invite();
    assert_eq!(store.pair(&code, 0, 120_001), Err(Refusal::ExpiredCode));
    assert_eq!(store.pair(&code, 0, -1), Err(Refusal::ExpiredCode));
    assert_eq!(store.pair(&code, 0, 120_000).unwrap().scopes, [Scope::Seen].into());
    assert_eq!(store.pair(&code, 1, 120_000), Err(Refusal::UsedCode));
}

#[test]
fn only_the_latest_codes_are_remembered() {
    let store = Store::new();
    let codes: Vec<_> = (0..=MAX_CODES).map(|_| store.invite()).collect();
    assert_eq!(store.pair(&codes[0], 0, 0), Err(Refusal::UnknownCode));
    assert!(store.pair(&codes[1], 0, 0).is_ok());
}

#[test]
fn refused_codes_stop_all_pairing_for_a_minute() {
    let store = Store::new();
    let code = store.invite();
    // Attempts that are made at once need not arrive in the order of their times.
    for millis in (0..MAX_REFUSED_CODES as i64).rev() {
        assert_eq!(store.pair("guess", 0, millis), Err(Refusal::UnknownCode));
    }
    assert_eq!(store.pair(&code, 0, 59_999), Err(Refusal::TooManyAttempts(1)));
    assert!(store.pair(&code, 0, 60_000).is_ok());
}

#[test]
fn a_full_list_spends_no_code_and_still_pairs_a_known_key() {
    let store = Store::new();
    let devices: Vec<_> = (0..MAX_DEVICES as u8).map(|number| store.add(number).unwrap()).collect();
    let code = store.invite();
    assert_eq!(store.pair(&code, 255, 0), Err(Refusal::TooManyDevices));
    let again = Device { name: "phone".into(), scopes: [Scope::Seen].into(), ..devices[0].clone() };
    assert_eq!(store.pair(&code, 0, 0), Ok(again));
}

#[test]
fn a_base_is_one_where_a_browser_can_sign() {
    let link = |base: &str| base.parse::<Base>().ok().map(|base| base.link("C"));
    assert_eq!(link("https://a.example/board").unwrap(), "https://a.example/board/#pair=C");
    for base in ["http://localhost:80", "http://127.0.0.1/", "http://[::1]", " https://a.example\n"]
    {
        assert!(link(base).is_some(), "{base}");
    }
    for base in
        ["http://a.example", "http://notlocalhost", "a.example:80", "https://a/?b", "https://u@a"]
    {
        assert_eq!(link(base), None, "{base}");
    }
}
