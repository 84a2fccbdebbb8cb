package cloudcontrol

import (
	"regexp"
	"slices"
	"strings"

	"updraft/providers"
	"updraft/schema"
)

// Some handlers fail without a name that their schema leaves optional, since CloudFormation gives them a logical id to
// make one from and Cloud Control does not. A name that is known beforehand also lets a lost create be found.

const (
	randomLength = 12
	// usualLimit is the length of a DNS label. shortestLimit, an OpenSearch domain's, stands in where the schema gives none.
	usualLimit, shortestLimit = 63, 28
)

// nameToGenerate gives the property that names a type's resources and may be made up, or "".
func nameToGenerate(t *schema.Type) string {
	switch t.Name {
	case "AWS::Glue::Database", "AWS::ApiGateway::Stage", "AWS::ApiGateway::Model", "AWS::Route53::HostedZone", "AWS::S3Express::AccessPoint",
		"AWS::S3Express::DirectoryBucket":
		return "" // The name has to match another value, or has a form that the schema does not give.
	}
	for _, property := range t.NameProperties {
		if !t.Inferred && isOwnName(t, property) && t.At(property).As(schema.String) != nil && !slices.Contains(t.Root.Required, property) {
			return property
		}
	}
	return ""
}

// generateName gives desired a name, if it has none and the schema allows one of the forms of <stack>-<logical id>-<random>.
func generateName(t *schema.Type, req *providers.Request, desired object) bool {
	property := nameToGenerate(t)
	if property == "" || desired[property] != nil || len(req.Owner) < randomLength {
		return false
	}
	shape := t.At(property)
	// A pattern that Go cannot compile leaves the name to the handler.
	pattern, err := regexp.Compile("^(?:" + shape.Pattern + ")$")
	if err != nil {
		return false
	}
	limit := shortestLimit
	if shape.MaxLength > 0 {
		limit = min(shape.MaxLength, usualLimit)
	} else if strings.Contains(shape.Pattern, "{") || t.Name == "AWS::S3::Bucket" {
		limit = usualLimit
	}
	tail := req.Owner[:randomLength]
	if desired["FifoQueue"] == true || desired["FifoTopic"] == true {
		tail += ".fifo"
	}
	words := nameWords(t, req)
	for _, length := range []int{limit, min(limit, shortestLimit)} {
		for _, separator := range []string{"-", "_", ""} {
			head := strings.Join(words, separator)
			head = strings.TrimRight(head[:max(0, min(len(head), length-len(tail)-len(separator)))], separator)
			if name := head + separator + tail; head != "" && (shape.Pattern == "" || pattern.MatchString(name)) {
				desired[property] = name
				return true
			}
		}
	}
	return false
}

// nameWords are the runs of letters and digits in the stack's name and the logical id. Many services want lower case,
// or turn a name into it, and few schemas say so.
func nameWords(t *schema.Type, req *providers.Request) []string {
	text := req.Stack + "-" + req.LogicalID
	lower := strings.ToLower(text)
	if t.Name != "AWS::Lambda::CapacityProvider" && t.Name != "AWS::CloudWatch::MetricStream" {
		text = lower
	}
	reserved := []string{"aws", "amazon", "amzn", "ssm", "ecs", "fargate", "sg-", "svc-", "tg-", "xn-", "sthree", "internal-", "default"}
	if slices.ContainsFunc(reserved, func(prefix string) bool { return strings.HasPrefix(lower, prefix) }) {
		text = "x" + text
	}
	return strings.FieldsFunc(text, func(r rune) bool { return (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') })
}
