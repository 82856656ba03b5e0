//! What a device sends: only what its key signed is admitted, and only a good code enrols.
#![no_main]

use std::{fs, sync::LazyLock};

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD as BASE64URL};
use ed25519_dalek::{Signer, SigningKey};
use libfuzzer_sys::fuzz_target;
use presence_devices::__private::{
    Credentials, Device, Gate, Message, Refusal, Registry, Scope, session_to_mark,
};
use presence_host::{
    __private::{hex, one_line},
    Timestamp,
};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

// The seeds hold these three.
const NOW: i64 = 1_800_000_000;
const DEVICE: &str = "0123456789abcdef";
const CODE: [u8; 32] = [0; 32];

const HEADERS: [&str; 4] = ["Device", "Timestamp", "Nonce", "Signature"];
static KEY: LazyLock<SigningKey> = LazyLock::new(|| SigningKey::from_bytes(&[1; 32]));

/// The four headers, the method, the target and the body.
type Request = [Vec<u8>; 7];

fuzz_target!(|bytes: &[u8]| {
    let [mode, part, place, flip, rest @ ..] = bytes else { return };
    let store = tempfile::tempdir().unwrap();
    let list = json!({
        "format": "1.0",
        "devices": [{"id": DEVICE, "name": "lamp", "scopes": ["read"], "added_at": now(),
                     "public_key": BASE64URL.encode(KEY.verifying_key())}],
        "codes": [{"sha256": hex(&Sha256::digest(CODE)), "scopes": ["seen"],
                   "expires_at": now(), "used": false}],
    });
    fs::write(store.path().join("devices.json"), list.to_string()).unwrap();
    let gate = Gate::new(Registry::new(store.path().into()));
    if mode % 3 == 2 {
        return post(&gate, rest);
    }

    let parts: Vec<_> = rest.splitn(7, |byte| *byte == b'\n').map(<[u8]>::to_vec).collect();
    let Ok(mut request) = Request::try_from(parts) else { return };
    let signature = sign(&request);
    if mode % 3 == 1 {
        request[3].clone_from(&signature);
    }
    if !lacks_only_a_signature(&request)
        || request[3].split(|byte| *byte == b'=').next() != Some(&signature)
    {
        return assert_one_line(&admit(&gate, &request).unwrap_err());
    }

    // It comes first, so that it would be seen to spend the nonce.
    let mut changed = request.clone();
    let part = &mut changed[usize::from(*part) % 7];
    let place = usize::from(*place) * part.len() / 256;
    match part.get_mut(place) {
        Some(byte) => *byte ^= flip.max(&1),
        None => part.push(*flip),
    }
    admit(&gate, &changed).unwrap_err();
    match admit(&gate, &request) {
        Ok(device) => assert_eq!(device.id, DEVICE),
        // Only padding can be wrong.
        Err(refusal) => return assert!(request[3] != signature, "{refusal}"),
    }
    assert_eq!(admit(&gate, &request), Err(Refusal::UsedNonce));
});

fn now() -> Timestamp {
    Timestamp::from_millis(NOW * 1_000).unwrap()
}

fn sign([device, timestamp, nonce, _, method, target, body]: &Request) -> Vec<u8> {
    let body = hex(&Sha256::digest(body));
    let text = [b"PRESENCE-SIG-1", &method[..], target, body.as_bytes(), device, timestamp, nonce];
    BASE64URL.encode(KEY.sign(&text.join(&b'\n')).to_bytes()).into()
}

/// By the rules that the manual gives to a client.
fn lacks_only_a_signature([device, timestamp, nonce, _, method, target, _]: &Request) -> bool {
    let is_word = |it: &[u8]| (1..=128).contains(&it.len()) && it.iter().all(u8::is_ascii_graphic);
    let seconds = String::from_utf8_lossy(timestamp).parse();
    device == DEVICE.as_bytes()
        && is_word(nonce)
        && is_word(timestamp)
        && timestamp.iter().all(u8::is_ascii_digit)
        && seconds.is_ok_and(|it: i64| (NOW - 60..=NOW + 5).contains(&it))
        && [method, target].iter().all(|it| str::from_utf8(it).is_ok())
}

/// A tab parts the values of a header that is repeated.
fn admit(gate: &Gate, request: &Request) -> Result<Device, Refusal> {
    let credentials = Credentials::read(|name| {
        let index = HEADERS.iter().position(|it| name.ends_with(it)).unwrap();
        request[index].split(|byte| *byte == b'\t').collect()
    })?;
    let [.., method, target, body] = request;
    // HTTP has no such request.
    let text = |bytes| str::from_utf8(bytes).map_err(|_| Refusal::BadSignature);
    gate.admit(&credentials, &Message { method: text(method)?, target: text(target)?, body }, now())
}

fn post(gate: &Gate, body: &[u8]) {
    let given = serde_json::from_slice::<Value>(body).ok();
    if let (Ok(session), Some(given)) = (session_to_mark(body), &given) {
        assert_eq!(*given, json!({"session": session}));
    }
    let before = gate.registry.devices().unwrap();
    let device = match gate.pair(body, now()) {
        Ok(device) => device,
        Err(refusal) => {
            assert_one_line(&refusal);
            return assert_eq!(gate.registry.devices().unwrap(), before);
        }
    };
    if let Some(given) = given {
        let member = |name: &str| given[name].as_str().unwrap().trim().trim_end_matches('=');
        assert_eq!(member("code"), BASE64URL.encode(CODE));
        assert_eq!(member("public_key"), device.public_key);
    }
    assert!((1..=64).contains(&device.name.chars().count()));
    assert_eq!(one_line(&device.name), device.name);
    assert!(device.scopes.iter().eq(&[Scope::Seen]));
    assert_eq!(gate.registry.find(&device.id), Ok(device));
    assert_eq!(gate.pair(body, now()), Err(Refusal::UsedCode));
}

fn assert_one_line(refusal: &Refusal) {
    assert!(!refusal.to_string().contains(char::is_control), "{refusal:?}");
}
