url: ${BASE_URL}/
app: org.example.conformance
steps:
  - permission: { deny: location }
  - tap: Locate
  - assertVisible: Location denied
  - permission: location
  - location: { latitude: 59.91, longitude: 10.75 }
  - tap: Locate
  - assertVisible: At 59.91, 10.75
  - orientation: portrait
  - assertVisible: Portrait
  - orientation: landscape
  - assertVisible: Landscape
