url: ${BASE_URL}/
app: org.example.conformance
steps:
  - tap: Second screen
  - assertVisible: The second screen
  - back
  - assertVisible: Tap me
  - open: /second.html
  - assertNotVisible: Tap me
