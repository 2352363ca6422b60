# Scenarios that do not apply to Warrant, each group under its reason.
# The suite also runs extensions that it does not score. Warrant lacks these:
# DPoP and the JWT grants, which the Go SDK does not have, and enterprise-managed sign-in.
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
  - tools-call-with-logging
  - resources-subscribe
  - resources-unsubscribe
  # The server asks nothing of a client: it has its own model, and no client may approve.
  - tools-call-sampling
  - tools-call-elicitation
  - elicitation-sep1034-defaults
  - elicitation-sep1330-enums
  # A warning that there is no session id. The revision makes sessions optional.
  - server-sse-multiple-streams:server-sse-multiple-streams-session
client:
  # The client declares no elicitation, so that a server cannot question the user.
  - elicitation-sep1034-client-defaults
