//! On macOS, leaves Python's symbols for the interpreter to supply, as other systems do by default.

fn main() {
    pyo3_build_config::add_extension_module_link_args();
}
