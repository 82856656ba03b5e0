//! A JavaScript clock or minter that the table can call.

use std::thread::{self, ThreadId};

use napi::{
    Env,
    bindgen_prelude::{FromNapiValue, FunctionRef},
};
use presence_host::{__private::invalid_argument, Result};

/// A function that never throws: it gives null on failure, and JavaScript remembers why.
pub type Unfailing<T> = FunctionRef<(), Option<T>>;

/// Makes `function` callable from the table, on the thread that owns it.
pub fn callback<T: FromNapiValue + 'static>(
    env: &Env,
    name: &'static str,
    function: Unfailing<T>,
) -> impl Fn() -> Result<T> + Send + Sync + use<T> {
    let owner: ThreadId = thread::current().id();
    let env = env.raw().expose_provenance();
    move || {
        if thread::current().id() != owner {
            return Err(invalid_argument(name, "can be called only on its own JavaScript thread"));
        }
        let env = Env::from_raw(std::ptr::with_exposed_provenance_mut(env));
        let value = function.borrow_back(&env).and_then(|function| function.call(()));
        value.ok().flatten().ok_or_else(|| invalid_argument(name, "failed"))
    }
}
