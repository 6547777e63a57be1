//! The `qa-agent` command.

fn main() -> std::process::ExitCode {
    qa_agent::run_command_line(std::env::args_os())
}
