url: ${BASE_URL}/
app: org.example.conformance
steps:
  - hover: Hover me
  - assertVisible: Hovered
