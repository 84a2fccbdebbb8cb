package kit

import "strings"

// NamesKey tells whether name is the ARN or the id of the KMS key with this ARN.
func NamesKey(name, arn string) bool { return name == arn || strings.HasSuffix(arn, ":key/"+name) }

// KeyAsDeclared is for APIs that return a KMS key's ARN however it was named. It returns declared if that
// names the key, or is an alias, which only KMS could resolve.
func KeyAsDeclared(declared, arn string) string {
	if arn != "" && (NamesKey(declared, arn) || strings.Contains(declared, "alias/")) {
		return declared
	}
	return arn
}
