/// Runs each `fn(&Client)` on the default engine, and in the slow tier on the older ones.
macro_rules! on_every_engine {
    ($($check:ident),+ $(,)?) => {$(
        mod $check {
            #[test]
            fn on_the_default_engine() {
                super::$check(crate::support::engine());
            }

            #[test]
            #[ignore = "slow tier: starts the older engines"]
            fn on_older_engines() {
                for (version, client) in crate::support::older_engines() {
                    eprintln!("on {version}");
                    super::$check(client);
                }
            }
        }
    )+};
}

mod command_line;
mod compile_errors;
mod conversions;
mod examples;
mod failures;
mod forms;
mod pipe;
mod printing;
mod process;
mod support;
mod types;
