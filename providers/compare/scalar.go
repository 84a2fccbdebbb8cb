package compare

import (
	"encoding/json"
	"fmt"
	"math/big"
	"strings"

	"updraft/schema"
)

func text(value any) string { return fmt.Sprint(value) }

func isEmpty(value any) bool {
	switch v := value.(type) {
	case map[string]any:
		return len(v) == 0
	case []any:
		return len(v) == 0
	}
	return value == nil || value == ""
}

func isMasked(value any) bool {
	s, ok := value.(string)
	return ok && strings.Trim(s, "*") == ""
}

// isZero reports whether a scalar is false or 0, which AWS often leaves out.
func isZero(shape *schema.Shape, value any) bool {
	if _, isText := value.(string); isText && (shape == nil || shape.Kind == schema.String || shape.Kind == schema.Any) {
		return false
	}
	return strings.EqualFold(text(value), "false") || sameNumber(text(value), "0")
}

// document returns the object or list that a text holds as JSON, or else the value itself.
func document(value any) any {
	s, _ := value.(string)
	if s = strings.TrimSpace(s); s == "" || s[0] != '{' && s[0] != '[' || !json.Valid([]byte(s)) {
		return value
	}
	decoder := json.NewDecoder(strings.NewReader(s))
	decoder.UseNumber()
	var parsed any
	if decoder.Decode(&parsed) != nil {
		return value
	}
	return parsed
}

func sameNumber(a, b string) bool {
	x, _, errX := big.ParseFloat(strings.TrimSpace(a), 10, 256, big.ToNearestEven)
	y, _, errY := big.ParseFloat(strings.TrimSpace(b), 10, 256, big.ToNearestEven)
	return errX == nil && errY == nil && x.Cmp(y) == 0
}

func (c comparer) scalars(p place, declared, actual any) bool {
	if !schema.IsScalar(declared) || !schema.IsScalar(actual) {
		return false
	}
	want, got := text(declared), text(actual)
	if want == got || rewritten(c.t.Name, p.property, want, got) {
		return true
	}
	_, wantText := declared.(string)
	_, gotText := actual.(string)
	kind := schema.Any
	if p.shape != nil {
		kind = p.shape.Kind
	}
	// In a string, "1.0" is not "1", nor "True" "true".
	if kind != schema.String && (kind != schema.Any || !wantText || !gotText) {
		if sameNumber(want, got) || strings.EqualFold(want, got) {
			return true
		}
	}
	if p.shape != nil && p.shape.Enum != nil && strings.EqualFold(want, got) {
		return true
	}
	if schema.Covers(c.t.Transformed, p.property) && transformed(p.name(), want, got) {
		return true
	}
	return isReference(p.name()) && (namesARN(want, got) || namesARN(got, want))
}

// isReference reports whether a property names another resource, which AWS takes by name or by ARN.
func isReference(name string) bool {
	for _, suffix := range []string{"Arn", "ARN", "Arns", "Id", "Identifier", "Name", "Role", "Cluster"} {
		if strings.HasSuffix(name, suffix) {
			return true
		}
	}
	return false
}

func namesARN(name, arn string) bool {
	parts := strings.SplitN(arn, ":", 6)
	if len(parts) < 6 || parts[0] != "arn" || name == "" {
		return false
	}
	resource := ":" + parts[5]
	return strings.HasSuffix(resource, ":"+name) || strings.HasSuffix(resource, "/"+name)
}

// transformed knows the kinds of rewriting that the schemas' propertyTransform expressions describe.
func transformed(name, declared, actual string) bool {
	declared, actual = strings.ToLower(declared), strings.ToLower(actual)
	switch {
	case declared == actual, "custom:"+declared == actual, namesARN(declared, actual), namesARN(actual, declared):
		return true
	case strings.TrimSuffix(declared, ".") == strings.TrimSuffix(actual, "."):
		return true
	case strings.Contains(name, "Version"):
		return strings.HasPrefix(actual, declared+".")
	case strings.HasSuffix(name, "Port"):
		// A protocol without ports reads back with -1.
		return actual == "-1"
	case strings.HasSuffix(name, "Protocol"):
		return map[string]string{"1": "icmp", "6": "tcp", "17": "udp", "58": "icmpv6", "all": "-1"}[declared] == actual
	case name == "Domain":
		// EC2 makes every address in the domain "vpc".
		return actual == "vpc"
	}
	// Which key an alias stands for cannot be told from here.
	return strings.Contains(declared, "alias/") && strings.Contains(actual, ":key/")
}
