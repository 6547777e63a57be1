url: ${BASE_URL}/
app: org.example.conformance
steps:
  - home
  - assertNotVisible: Tap me
