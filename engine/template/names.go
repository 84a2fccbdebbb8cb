package template

import (
	"slices"
	"strings"
)

func shortTags() []string {
	return []string{
		"Ref", "Condition", "And", "Base64", "Cidr", "Contains", "EachMemberEquals", "EachMemberIn", "Equals", "FindInMap",
		"GetAZs", "GetAtt", "GetStackOutput", "If", "ImportValue", "Join", "Length", "Not", "Or", "RefAll", "Select",
		"Split", "Sub", "ToJsonString", "Transform", "ValueOf", "ValueOfAll",
	}
}

// isFunctionName reports whether key is the long name of an intrinsic function.
func isFunctionName(key string) bool {
	short, is := strings.CutPrefix(key, "Fn::")
	return key == "Ref" || is && slices.Contains(shortTags()[2:], short)
}

func nearest(name string, candidates []string) string {
	for _, candidate := range candidates {
		if strings.EqualFold(name, candidate) {
			return candidate
		}
	}
	return ""
}
