package rules

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/engine/plan"
	"updraft/engine/value"
	"updraft/events"
)

type fields = map[string]any

func creating(typeName string, after fields) plan.Subject {
	return plan.Subject{Address: "Thing", Type: typeName, Actions: []events.ResourceAction{events.ActionCreate}, After: after}
}

// said names what the rules say of a change, and gives the messages.
func said(t *testing.T, rules []plan.Rule, s plan.Subject) (kinds, messages string) {
	ruling := new(Engine).Judge(t.Context(), &plan.Context{Stack: "Shop", Action: events.Diff, Rules: rules}, []plan.Subject{s})
	for _, list := range [][]events.Problem{ruling.Broken, ruling.Denials, ruling.Approvals, ruling.Warnings, ruling.Deferred} {
		for _, problem := range list {
			kinds, messages = strings.TrimSpace(kinds+" "+problem.Code), messages+problem.Message
		}
	}
	return kinds, messages
}

func TestWhatARuleSays(t *testing.T) {
	const denied, deferred, broken = events.CodePolicyDenied, events.CodePolicyDeferred, events.CodePolicyBroken
	many := make([]any, 100)
	subject := creating("T", fields{
		"Days": json.Number("7"), "Ratio": json.Number("0.5"), "Text": "7", "Later": value.Unknown{}, "Password": value.Secret{Value: "hunter22"},
		"Url": "db://hunter22", "Some": []any{"a", value.Unknown{}}, "Tags": []any{fields{"Key": "k", "Value": value.Unknown{}}}, "Many": many,
	})
	for when, want := range map[string]string{
		`stack == "Shop" && action == "deploy" && target == "" && resource.logicalId == "Thing" && resource.action == "create"`: denied,
		`resource.after.Days < 30 && resource.after.Ratio < 1 && int(resource.after.Text) == 7`:                                 denied,
		`has(resource.before.Days)`:              "",
		`resource.after.?Absent.orValue(1) == 1`: denied,
		`has(resource.after.Later) && !has(resource.after.?Absent.Inner) && resource.after.Some != "a"`: denied,
		`resource.after.Later == "x"`:                                       deferred,
		`resource.after.Later != "x"`:                                       deferred,
		`resource.after.Later.Inner == "x"`:                                 deferred,
		`has(resource.after.Later.Inner)`:                                   deferred,
		`!has(resource.after.Later.Inner)`:                                  deferred,
		`resource.after.?Later.orValue("x") == "x"`:                         deferred,
		`resource.after.?Later.?Inner.orValue("x") == "x"`:                  deferred,
		`resource.after.Later.exists(x, x == 1)`:                            deferred,
		`resource.after.Later == "x" && resource.type == "Other"`:           "",
		`"a" in resource.after.Some`:                                        denied,
		`"b" in resource.after.Some`:                                        deferred,
		`resource.after.Some == ["a", "b"]`:                                 deferred,
		`resource.after.Some != ["a", "b"]`:                                 deferred,
		`["a", "b"] != resource.after.Some`:                                 deferred,
		`resource.after.Some.join(",") == "a,b"`:                            deferred,
		`resource.after.Some.exists(x, x == "b")`:                           deferred,
		`resource.after.Tags.exists(t, t.Key == "k")`:                       denied,
		`resource.after.Tags.exists(t, t.Value == "v")`:                     deferred,
		`resource.after.Password == "****" && resource.after.Url == "****"`: denied,
		`resource.after[resource.after.Password] == 1`:                      broken,
		`resource.after.Absent == 1`:                                        broken,
		`resource.after.Text > 1`:                                           broken,
		`resource.after.Text`:                                               broken,
		`resource.after.Many.all(a, resource.after.Many.all(b, resource.after.Many.all(c, c == null)))`: broken,
	} {
		got, messages := said(t, []plan.Rule{{Name: "r", When: when, Effect: plan.Deny}}, subject)
		assert.Equal(t, want, got, "%s\n%s", when, messages)
		assert.NotContains(t, messages, "hunter22")
	}
}

func TestAChangeThatIsInDoubt(t *testing.T) {
	subject := plan.Subject{Type: "T", Actions: []events.ResourceAction{events.ActionUpdate, events.ActionReplace}}
	for _, c := range []struct {
		when     string
		effect   plan.Effect
		unlikely bool
		want     string
	}{
		{`resource.action == "replace"`, plan.Deny, false, events.CodePolicyDeferred},
		{`resource.action == "replace"`, plan.AskApproval, false, events.CodeApprovalRequired},
		{`resource.action == "delete"`, plan.AskApproval, false, ""},
		{`true`, plan.Warn, false, events.CodePolicyWarning},
		{`true`, plan.Deny, true, ""},
		{`true`, plan.AskApproval, true, events.CodeApprovalRequired},
	} {
		subject.Unlikely = c.unlikely
		got, _ := said(t, []plan.Rule{{Name: "r", When: c.when, Effect: c.effect}}, subject)
		assert.Equal(t, c.want, got, "%+v", c)
	}
}

func TestABadFileSaysWhy(t *testing.T) {
	const good = "- {name: a, when: 'true', effect: warn}\n"
	var tooMany strings.Builder
	for i := range maxRules + 1 {
		fmt.Fprintf(&tooMany, "- {name: r%d, when: 'true', effect: warn}\n", i)
	}
	for file, want := range map[string]string{
		"name: a":     "must be a list",
		"- just text": "needs a name",
		"- [":         "not valid YAML",
		good + good:   "line 2: p.yaml has a rule named a",
		"- {name: a, when: 'true', effect: block}":                                                  "must be deny, approve or warn",
		"- {name: a, when: 'true', efect: deny}":                                                    `no key "efect"`,
		"- {name: a, when: 'stak == 1', effect: deny}":                                              "undeclared reference to 'stak'",
		"- {name: a, when: stack, effect: deny}":                                                    "not true or false",
		"- {name: a, when: 'stack.matches(\"(\")', effect: deny}":                                   "invalid matches",
		"- name: a\n  when: !has(resource.after.X)\n  effect: deny":                                 "p.yaml, line",
		"- name: a\n  when: ! has(resource.after.X)\n  effect: deny":                                "line 2: YAML would drop the !",
		"- name: a\r\n  when:\r\n    ! (true)\r\n  effect: deny":                                    "line 3: YAML would drop the !",
		strings.Join(strings.Split("- {name: a, when: ! true, effect: deny}", ""), "\x00") + "\x00": "YAML would drop the !",
		"":               "the file is empty",
		"\ufeff\r\n":     "the file is empty",
		tooMany.String(): "more than 200 rules",
	} {
		_, problems := new(Engine).Parse(map[string][]byte{"p.yaml": []byte(file)})
		if assert.NotEmpty(t, problems, file) {
			assert.Contains(t, problems[0].Message, want)
		}
	}
}

func TestAFileReadsTheSameHoweverItIsSaved(t *testing.T) {
	want := []plan.Rule{{Name: "a", When: "true", Effect: plan.Warn}}
	for _, file := range []string{"- name: a\n  when: true\n  effect: warn", "\ufeff---\r\n- name: a \r\n  when: >\r\n    true\r\n  effect: warn\r\n", `[{"name":"a","when":"true","effect":"warn"}]`} {
		got, problems := new(Engine).Parse(map[string][]byte{"p.yaml": []byte(file), "empty.yaml": []byte("# none yet\n")})
		assert.Empty(t, problems)
		assert.Equal(t, want, got)
	}
}

func TestAConditionMayStartWithNot(t *testing.T) {
	for _, when := range []string{`"! false"`, ">\n    ! false", "'! false' # not when: ! false"} {
		got, problems := new(Engine).Parse(map[string][]byte{"p.yaml": []byte("- name: a\n  effect: warn\n  when: " + when), "none.yaml": []byte("[]")})
		assert.Empty(t, problems)
		assert.Equal(t, []plan.Rule{{Name: "a", When: "! false", Effect: plan.Warn}}, got)
	}
}

func TestTheExampleRules(t *testing.T) {
	body, err := os.ReadFile("../../examples/policies/baseline.yaml")
	require.NoError(t, err)
	rules, problems := new(Engine).Parse(map[string][]byte{"baseline.yaml": body})
	require.Empty(t, problems)
	ingress := func(cidr, from, to any) fields {
		return fields{"IpProtocol": "tcp", "CidrIp": cidr, "FromPort": from, "ToPort": to}
	}
	for _, c := range []struct {
		subject plan.Subject
		want    string
	}{
		{creating("AWS::Logs::LogGroup", nil), "log-retention"},
		{creating("AWS::Logs::LogGroup", fields{"RetentionInDays": value.Unknown{}}), ""},
		{creating("AWS::EC2::SecurityGroupIngress", ingress("0.0.0.0/0", "22", "22")), "no-open-ssh"},
		{creating("AWS::EC2::SecurityGroupIngress", fields{"IpProtocol": json.Number("-1"), "CidrIpv6": "::/0"}), "no-open-ssh"},
		{creating("AWS::EC2::SecurityGroup", fields{"SecurityGroupIngress": []any{ingress(value.Secret{Value: "0.0.0.0/0"}, json.Number("0"), json.Number("99"))}}), "no-open-ssh"},
		{creating("AWS::EC2::SecurityGroup", fields{"SecurityGroupIngress": []any{ingress("0.0.0.0/0", "443", "443"), ingress("10.0.0.0/8", "22", "22")}}), ""},
		{creating("AWS::EC2::SecurityGroup", nil), ""},
		{creating("AWS::Lambda::Url", fields{"AuthType": "NONE"}), "public-function"},
		{creating("AWS::IAM::Role", nil), "iam"},
		{creating("AWS::DynamoDB::Table", nil), ""},
		{plan.Subject{Type: "AWS::DynamoDB::Table", Actions: []events.ResourceAction{events.ActionDelete}}, "keep-data"},
	} {
		_, messages := said(t, rules, c.subject)
		if c.want == "" {
			assert.Empty(t, messages)
		} else {
			assert.Regexp(t, "^the rule "+c.want+" (denies|warns|matches)", messages)
		}
	}
}
