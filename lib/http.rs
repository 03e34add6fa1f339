//! The settings that every HTTP client of Ralph's starts from.

use ureq::config::ConfigBuilder;
use ureq::typestate::AgentScope;

pub(crate) fn client() -> ConfigBuilder<AgentScope> {
    // This fails only if a provider is installed already.
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, which is not worth building AWS-LC for"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    ureq::Agent::config_builder()
}
