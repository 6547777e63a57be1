url: ${BASE_URL}/
app: org.example.conformance
steps:
  - tap: Tap me
  - assertVisible: Tapped 1
  - doubleTap: Pad
  - assertVisible: Double tapped
  - longPress: Pad
  - assertVisible: Long pressed
  - swipe: { direction: left, id: pad }
  - assertVisible: Swiped left
  - swipe: { direction: down, id: pad }
  - assertVisible: Swiped down
  - drag: { from: Card, to: Tray }
  - assertVisible: Card dropped on Tray
