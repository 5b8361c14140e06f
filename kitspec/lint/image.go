package lint

// imageFacts is what the spec and the Dockerfile say about the kit's image.
type imageFacts struct{}

func readImageFacts(*pass) *imageFacts { return &imageFacts{} }

var imageRules = []*Rule{}
