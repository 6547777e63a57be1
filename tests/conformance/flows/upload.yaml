url: ${BASE_URL}/
app: org.example.conformance
steps:
  - upload: { label: Photo, file: note.txt }
  - assertVisible: "Received note.txt: hello"
  - tap: Tap me
  - upload: { text: Attach, file: note.txt }
  - assertVisible: "Received note.txt: hello"
