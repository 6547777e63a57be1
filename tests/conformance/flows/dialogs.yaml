url: ${BASE_URL}/
app: org.example.conformance
steps:
  - tap: Ask
  - assertVisible: Are you sure?
  - dialog: dismiss
  - assertVisible: Dismissed
  - tap: Ask
  - dialog: accept
  - assertVisible: Accepted
  - tap: Prompt
  - dialog: { answer: accept, value: Ada }
  - assertVisible: Answered Ada
