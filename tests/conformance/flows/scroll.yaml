url: ${BASE_URL}/
app: org.example.conformance
steps:
  - scroll: { direction: down, role: list }
  - assertVisible: Rows scrolled
  - scroll: { direction: up, role: list }
  - assertVisible: Rows at the top
  - scroll: down
  - assertVisible: Page scrolled
  - scrollTo: The end
  - assertVisible: Page far down
