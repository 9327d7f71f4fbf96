//! Starting the user's browser.

use std::env;

/// Says whether one could be started.
pub(crate) fn open(address: &str) -> bool {
    let set = |name| env::var(name).ok().filter(|value| !value.is_empty());
    // With no display, xdg-open would start a text browser, which cannot run the viewer.
    let has_display = !cfg!(target_os = "linux")
        || ["DISPLAY", "WAYLAND_DISPLAY", "WSL_DISTRO_NAME"]
            .into_iter()
            .any(|name| set(name).is_some());
    match set("BROWSER") {
        Some(browsers) => {
            browsers.split(':').any(|browser| open::with_detached(address, browser).is_ok())
        }
        None => has_display && open::that_detached(address).is_ok(),
    }
}
