//! Ctrl-C and SIGTERM.

use super::output::Exit;
use crate::engine::Interrupt;

/// The first Ctrl-C or SIGTERM stops the steps, the second the teardown, and the third the program.
pub fn interrupt_on_signals() -> Interrupt {
    let interrupt = Interrupt::default();
    let Interrupt { stop, abort } = interrupt.clone();
    // Without handlers a signal still ends the program, and the browser's watchdog still cleans up.
    if let Ok(mut signals) = Signals::listen() {
        tokio::spawn(async move {
            for token in [stop, abort] {
                signals.next().await;
                token.cancel();
            }
            signals.next().await;
            std::process::exit(Exit::Interrupted as i32);
        });
    }
    interrupt
}

#[cfg(unix)]
struct Signals([tokio::signal::unix::Signal; 2]);

#[cfg(unix)]
impl Signals {
    fn listen() -> std::io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self([signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]))
    }

    async fn next(&mut self) {
        let [interrupt, terminate] = &mut self.0;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    }
}

#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC);

#[cfg(windows)]
impl Signals {
    fn listen() -> std::io::Result<Self> {
        tokio::signal::windows::ctrl_c().map(Self)
    }

    async fn next(&mut self) {
        self.0.recv().await;
    }
}
