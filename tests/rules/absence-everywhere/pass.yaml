url: ${BASE_URL}/index.html
name: Absence is awaited in the page, its shadow roots and its frames
steps:
  - assertVisible: Page warning
  - assertVisible: Shadow warning
  - assertVisible: Frame warning
  - assertNotVisible: Unseen warning
  - tap: Tidy up
  - assertNotVisible: { regex: "(Page|Shadow|Frame) warning" }
  # A key press makes the page say how many were still there.
  - press: Escape
  - assertText: { id: log, equals: "got: left-0" }
