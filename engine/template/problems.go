package template

// The codes of problems.
const (
	codeSyntax          = "SYNTAX_ERROR"
	codeEncoding        = "BAD_ENCODING"
	codeDuplicateKey    = "DUPLICATE_KEY"
	codeLimit           = "LIMIT_EXCEEDED"
	codeUnknownFunction = "UNKNOWN_FUNCTION"
)
