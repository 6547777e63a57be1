url: ${BASE_URL}/index.html
name: point is of the viewport when alone, and of the element beside other keys
steps:
  - tap: { point: "120,200" }
  - tap: { point: "50%,25%" }
  - tap: { id: near, point: "120,40" }
  - tap: { id: near, point: "75%,25%" }
  - tap: { id: far, point: "10%,90%" }
  # The page has scrolled; the viewport's coordinates have not.
  - tap: { point: "120,200" }
  - assertText: { id: log, equals: "got: pixels percent near@120,40 near@300,50 far@40,180 pixels" }
