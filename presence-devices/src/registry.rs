//! The device list and the nonces, in the store's folder.

use std::{collections::BTreeSet, fs, path::PathBuf};

use presence_host::{
    __private::{create_private_folder, files, random},
    Error, Result, Timestamp,
};

use crate::{
    device::{Applicant, Device, Scope},
    link::{Base, Pairing},
    list::List,
    nonces,
    refusal::Refusal,
    signature::Credentials,
};

/// One store's devices. It remembers nothing, so every process sees a change at once.
pub struct Registry {
    list: PathBuf,
    lock: PathBuf,
    nonces: PathBuf,
}

impl Registry {
    /// It touches no file.
    pub fn new(store: PathBuf) -> Self {
        let [list, lock, nonces] =
            ["devices.json", "devices.lock", "nonces"].map(|it| store.join(it));
        Self { list, lock, nonces }
    }

    /// The devices, oldest first.
    pub fn devices(&self) -> Result<Vec<Device>> {
        Ok(self.read()?.devices)
    }

    /// The device with this id, unless it has been revoked.
    pub fn find(&self, id: &str) -> Result<Device, Refusal> {
        self.devices()?.into_iter().find(|it| it.id == id).ok_or(Refusal::UnknownDevice)
    }

    /// Enrols a key.
    pub fn add(
        &self,
        name: &str,
        public_key: &str,
        scopes: &[Scope],
        now: Timestamp,
    ) -> Result<Device, Refusal> {
        let (applicant, id) = (Applicant::new(name, public_key)?, random()?);
        self.edit(|list| list.add(applicant, scopes.iter().copied().collect(), id, now))
    }

    /// Removes a device, and gives it.
    pub fn revoke(&self, id: &str) -> Result<Device> {
        let device = self.edit(|list| list.revoke(id))?;
        // No device will have this id again, so a file that stays does no harm.
        _ = fs::remove_file(self.nonces.join(&device.id));
        Ok(device)
    }

    /// Makes a link that enrols one device with these scopes.
    pub fn invite(&self, base: &Base, scopes: &[Scope], now: Timestamp) -> Result<Pairing> {
        self.edit(|list| {
            let scopes = BTreeSet::from_iter(scopes.iter().copied());
            let (code, expires_at) = list.invite(random()?, scopes.clone(), now);
            Ok(Pairing { url: base.link(&code), scopes, expires_at })
        })
    }

    pub(crate) fn redeem(
        &self,
        code: &str,
        applicant: Applicant,
        now: Timestamp,
    ) -> Result<Device, Refusal> {
        self.edit(|list| list.redeem(code, applicant, random()?, now))
    }

    pub(crate) fn spend(&self, device: &Device, of: &Credentials, now: i64) -> Result<(), Refusal> {
        let path = self.nonces.join(&device.id);
        let spent = create_private_folder(&self.nonces)
            .and_then(|()| nonces::spend(&path, &of.nonce, of.seconds, now));
        spent.map_err(|error| files::failure("write", &path, error))?
    }

    fn read(&self) -> Result<List> {
        let bytes = files::read(&self.list).map_err(|it| files::failure("read", &self.list, it))?;
        let list = bytes.map_or_else(|| Ok(List::empty()), |bytes| List::parse(&bytes));
        list.map_err(|cause| files::failure("use", &self.list, cause))
    }

    /// The list is replaced in one step, and not at all if `change` fails.
    fn edit<T, E: From<Error>>(
        &self,
        change: impl FnOnce(&mut List) -> Result<T, E>,
    ) -> Result<T, E> {
        let lock = files::open(&self.lock).and_then(|file| file.lock().map(|()| file));
        let _lock = lock.map_err(|error| files::failure("lock", &self.lock, error))?;
        let mut list = self.read()?;
        let result = change(&mut list)?;
        files::write(&self.list, &list).map_err(|it| files::failure("write", &self.list, it))?;
        Ok(result)
    }
}
