url: ${BASE_URL}/
app: org.example.conformance
steps:
  - check: Agree
  - check: Agree
  - assertVisible: Agree true after 1
  - uncheck: Agree
  - assertVisible: Agree false after 2
  - select: { label: Size, option: Large }
  - assertVisible: Size l after 1
  - select: { label: Size, option: Small }
  - assertVisible: Size Small after 2
  - select: { label: Colour, option: Green }
  - assertVisible: Colour Green
