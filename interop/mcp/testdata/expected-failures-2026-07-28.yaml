# Scenarios that do not apply to Warrant, each group under its reason.
# The suite also runs extensions that it does not score. Warrant lacks these:
# MCP tasks, DPoP and the JWT grants, which the Go SDK does not have, and enterprise-managed sign-in.
server:
  # A Warrant tool returns text, and a document is Markdown.
  - tools-call-image
  - tools-call-audio
  - tools-call-embedded-resource
  - tools-call-mixed-content
  - resources-read-binary
  # The list of prompts is empty.
  - prompts-get-simple
  - prompts-get-with-args
  - prompts-get-embedded-resource
  - prompts-get-with-image
  # The capability is not declared.
  - completion-complete
  # The server asks nothing of a client: it has its own model, and no client may approve.
  - server-stateless:sep-2575-server-rejects-undeclared-capability
  - server-stateless:sep-2575-missing-capability-http-400
  - input-required-result-basic-elicitation
  - input-required-result-basic-sampling
  - input-required-result-basic-list-roots
  - input-required-result-request-state
  - input-required-result-multiple-input-requests
  - input-required-result-multi-round
  - input-required-result-missing-input-response
  - input-required-result-non-tool-request
  - input-required-result-result-type
  - input-required-result-tampered-state
  - input-required-result-capability-check
  - input-required-result-ignore-extra-params
client:
  # The client declares no elicitation, so that a server cannot question the user.
  - sep-2322-client-request-state:sep-2322-client-request-state-echoed
  - sep-2322-client-request-state:sep-2322-client-jsonrpc-id-different
  - sep-2322-client-request-state:sep-2322-client-no-state-omitted
  # The call has null for a boolean, and Warrant sends no arguments that fail the tool's schema.
  - http-custom-headers:sep-2243-client-omit-null
