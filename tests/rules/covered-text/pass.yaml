url: ${BASE_URL}/index.html
name: Only an opaque cover that stays hides text
steps:
  - assertVisible: Under glass
  - assertVisible: Under tint
  - assertVisible: Under a faded sheet
  - assertVisible: Untouchable toast
  - assertVisible: Welcome back
  - tap: Lift
  - assertVisible: Order placed
  - assertVisible: Behind the bar until scrolled
  - assertText: { id: log, equals: "got: lifted" }
