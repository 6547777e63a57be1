url: ${BASE_URL}/
app: org.example.conformance
steps:
  - tap: Name
  - assertVisible: Keyboard shown
  - hideKeyboard
  - assertNotVisible: Keyboard shown
