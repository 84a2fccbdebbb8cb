package stackpolicy

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const allowAll = `{"Effect": "Allow", "Action": "Update:*", "Principal": "*", "Resource": "*"}`

func document(statements ...string) []byte {
	return []byte(`{"Statement": [` + strings.Join(statements, ",") + `]}`)
}

func deny(rest string) string { return `{"Effect": "Deny", "Principal": "*", ` + rest + `}` }

func TestWhatAPolicyAllowsForATable(t *testing.T) {
	types := func(operator, name string) string {
		return deny(`"Action": "Update:*", "Resource": "*", "Condition": {"` + operator + `": {"ResourceType": ["` + name + `"]}}`)
	}
	for _, c := range []struct {
		reason   string
		document []byte
		want     string
	}{
		{"no policy allows all", []byte(" { } "), "Modify Replace Delete"},
		{"one statement needs no list", []byte(`{"Statement": ` + allowAll + `}`), "Modify Replace Delete"},
		{"what is not allowed is denied", document(deny(`"Action": "Update:Delete", "Resource": "LogicalResourceId/Other"`)), ""},
		{"a denial wins, before", document(deny(`"Action": ["Update:Replace", "Update:Delete"], "Resource": "LogicalResourceId/Orders"`), allowAll), "Modify"},
		{"or after", document(allowAll, deny(`"Action": "Update:Replace", "Resource": "LogicalResourceId/Ord*"`)), "Modify Delete"},
		{"an id is matched whole", document(allowAll, deny(`"Action": "Update:*", "Resource": "LogicalResourceId/Order"`)), "Modify Replace Delete"},
		{"NotAction", document(`{"Effect": "Allow", "NotAction": "Update:Delete", "Principal": "*", "Resource": "*"}`), "Modify Replace"},
		{"NotResource", document(`{"Effect": "Allow", "Action": "Update:*", "Principal": "*", "NotResource": "LogicalResourceId/Orders"}`), ""},
		{"a type", document(allowAll, types("StringEquals", "AWS::DynamoDB::Table")), ""},
		{"a pattern of types", document(allowAll, types("StringLike", "AWS::DynamoDB::*")), ""},
		{"which StringEquals takes literally", document(allowAll, types("StringEquals", "AWS::DynamoDB::*")), "Modify Replace Delete"},
		{"every other type", document(allowAll, types("StringNotLike", "AWS::DynamoDB::*")), "Modify Replace Delete"},
	} {
		text, err := Check(c.document)
		require.NoError(t, err, c.reason)
		policy, err := Parse(text)
		require.NoError(t, err)
		var allowed []string
		for _, update := range []Update{Modify, Replace, Delete} {
			if policy.Allows(update, "Orders", "AWS::DynamoDB::Table") {
				allowed = append(allowed, strings.TrimPrefix(string(update), "Update:"))
			}
		}
		assert.Equal(t, c.want, strings.Join(allowed, " "), c.reason)
	}
}

func TestAPolicyThatCouldBeMisreadIsRefused(t *testing.T) {
	for want, document := range map[string][]byte{
		"not JSON":                            []byte("{"),
		"a map is needed":                     []byte("null"),
		"no Statement":                        document(),
		"Did you mean Statement?":             []byte(`{"statement": []}`),
		"in statement 2, Effect must be":      document(allowAll, strings.Replace(allowAll, "Allow", "deny", 1)),
		"Principal must be":                   document(strings.Replace(allowAll, `"Principal": "*",`, "", 1)),
		`Action has "Update:Create"`:          document(deny(`"Action": "Update:Create", "Resource": "*"`)),
		"Action must be text or a list":       document(deny(`"Action": [], "Resource": "*"`)),
		"one of Action and NotAction":         document(deny(`"Action": "Update:*", "NotAction": "Update:*", "Resource": "*"`)),
		"one of Resource and NotResource":     document(deny(`"Action": "Update:*"`)),
		"LogicalResourceId/Orders":            document(deny(`"Action": "Update:*", "Resource": "Orders"`)),
		"under Condition, there is no key":    document(deny(`"Action": "Update:*", "Resource": "*", "Condition": {"Bool": {}}`)),
		"under StringEquals, there is no key": document(deny(`"Action": "Update:*", "Resource": "*", "Condition": {"StringEquals": {"Type": "x"}}`)),
		"the limit is 16384":                  document(strings.Repeat(allowAll+",", 300) + allowAll),
	} {
		_, err := Check(document)
		assert.ErrorContains(t, err, want)
	}
}
