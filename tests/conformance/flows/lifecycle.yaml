url: ${BASE_URL}/
app: org.example.conformance
steps:
  - tap: Keep
  - tap: Tap me
  - restart
  - assertVisible: Ready
  - assertVisible: Kept 3 things
  - stop
  - assertNotVisible: Tap me
  - launch
  - assertVisible: Kept 3 things
  - clearState
  - launch
  - assertVisible: Kept 0 things
