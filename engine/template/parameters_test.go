package template_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/engine/template"
	"updraft/engine/value"
)

func withParameter(declaration string) string {
	return "Parameters: {P: {" + declaration + "}}\nResources: {R: {Type: A::B::C, Properties: {V: !Ref P}}}"
}

func TestParameterTypesAndConstraints(t *testing.T) {
	for _, c := range []struct{ declaration, good, gives, bad, says string }{
		{"Type: Number", "1.10", `"1.10"`, "NaN", "must be a number"},
		{"Type: Number, MinValue: '2'", "2", `"2"`, "1.9", "at least 2"},
		{"Type: Number, MaxValue: 5", "-5", `"-5"`, "6", "at most 5"},
		{"Type: List<Number>", "1, 2", `["1","2"]`, "1,x", `"x" must be a number`},
		{"Type: String, MinLength: 2", "ab", `"ab"`, "é", "at least 2 characters"},
		{"Type: String, MaxLength: 1, ConstraintDescription: one letter", "é", `"é"`, "ab", "one letter"},
		{"Type: String, AllowedValues: [yes, no]", "true", `"true"`, "yes", "quote it"},
		{"Type: CommaDelimitedList, AllowedValues: [a, b]", "b,a", `["b","a"]`, "a,c", "AllowedValues a, b"},
		{"Type: String, AllowedPattern: 'a|b+'", "bb", `"bb"`, "ab", "AllowedPattern"},
		{`Type: String, AllowedPattern: '(?!aws)\p{Alpha}+'`, "shop", `"shop"`, "awsx", "AllowedPattern"},
		{"Type: List<AWS::EC2::Subnet::Id>", "subnet-1,subnet-2", `["subnet-1","subnet-2"]`, "subnet-1,subnet-9", `"subnet-9" does not exist`},
		{"Type: AWS::SSM::Parameter::Name", "/app/size", `"/app/size"`, "/none", "does not exist"},
		{"Type: AWS::SSM::Parameter::Value<List<String>>, AllowedPattern: /app.*", "/app/list", `["a","b"]`, "/x", "AllowedPattern"},
	} {
		t.Run(c.declaration, func(t *testing.T) {
			loaded := load(t, withParameter(c.declaration), given("P", c.good))
			assert.JSONEq(t, c.gives, toJSON(t, loaded.Resources[0].Properties["V"]))
			assert.Equal(t, value.Map{"P": c.good}, loaded.Parameters)
			refused(t, withParameter(c.declaration), "INVALID_PARAMETER", c.says, given("P", c.bad))
		})
	}
}

func TestParameterErrors(t *testing.T) {
	refused(t, withParameter("Type: String"), "MISSING_PARAMETER", "parameter P")
	refused(t, withParameter("Type: String, Default: a"), "UNKNOWN_PARAMETER", "did you mean P?", given("p", "a"))
	refused(t, withParameter("Type: string"), "INVALID_TEMPLATE", "did you mean String?")
	refused(t, withParameter("Default: a"), "INVALID_TEMPLATE", "no Type")
	refused(t, withParameter("Type: String, Defaults: a"), "INVALID_TEMPLATE", "did you mean Default?")
	refused(t, withParameter("Type: String, Default: !Ref X"), "INVALID_TEMPLATE", "no functions")
	refused(t, withParameter("Type: String, Default: 012345678901"), "AMBIGUOUS_VALUE", "leading zero")
	refused(t, withParameter("Type: Number, Default: a"), "INVALID_PARAMETER", "must be a number")
	refused(t, withParameter("Type: String, Default: a, AllowedPattern: '[a'"), "INVALID_TEMPLATE", "regular expression")
	refused(t, withParameter("Type: AWS::SSM::Parameter::Value<String>, Default: /none"), "SSM_PARAMETER_NOT_FOUND", "/none")
	assert.Equal(t, []string{"INVALID_PARAMETER"}, codes(load(t, withParameter("Type: Number, Default: a"), given("P", "1")).Warnings))
}

func TestALeftOutParameterKeepsItsValue(t *testing.T) {
	loaded := load(t, `
Parameters:
  Kept: {Type: String, Default: default}
  Given: {Type: String}
  Same: {Type: String, Default: default}
  Hidden: {Type: String, NoEcho: true}
`+topic, given("Given", "new"), func(in *template.Input) {
		in.Previous = value.Map{"Kept": "old", "Given": "old", "Same": "default", "Hidden": value.Secret{Value: canary}, "Gone": "old"}
	})
	assert.Equal(t, value.Map{"Kept": "old", "Given": "new", "Same": "default", "Hidden": value.Secret{Value: canary}}, loaded.Parameters)
	require.Equal(t, []string{"PARAMETER_KEPT", "PARAMETER_KEPT"}, codes(loaded.Notes))
	assert.Contains(t, loaded.Notes[0].Message, "Kept")
	assert.Contains(t, loaded.Notes[1].Message, "Hidden")
}

func TestBootstrapCheck(t *testing.T) {
	const text = `
Parameters:
  Version: {Type: AWS::SSM::Parameter::Value<String>}
Rules:
  Recent:
    Assertions:
      - Assert: !Not [!Contains [["1", "2", "3", "4", "5"], !Ref Version]]
        AssertDescription: bootstrap again
Resources: {Metadata: {Type: AWS::CDK::Metadata, Properties: {Analytics: v2}}}`
	assert.Equal(t, []string{"Metadata"}, addresses(load(t, text, given("Version", "/cdk-bootstrap/new/version"))))
	refused(t, text, "RULE_FAILED", "rule Recent: bootstrap again", given("Version", "/cdk-bootstrap/old/version"))
	refused(t, text, "NOT_BOOTSTRAPPED", "cdk bootstrap aws://111122223333/eu-west-1", given("Version", "/cdk-bootstrap/none/version"))
}

func TestRules(t *testing.T) {
	rule := func(body string) string {
		return `
Parameters:
  Vpc: {Type: AWS::EC2::VPC::Id, Default: vpc-1}
  Subnet: {Type: AWS::EC2::Subnet::Id, Default: subnet-1}
  Subnets: {Type: List<AWS::EC2::Subnet::Id>, Default: "subnet-1,subnet-2"}
Rules: {R: {` + body + "}}\n" + topic
	}
	for assertion, holds := range map[string]bool{
		`!Equals [!ValueOf [Subnet, VpcId], !Ref Vpc]`:                                         true,
		`!Equals [!ValueOf [Subnet, Tags.Tier], web]`:                                          true,
		`!EachMemberEquals [!ValueOf [Subnets, VpcId], !Ref Vpc]`:                              false,
		`!EachMemberIn [!ValueOfAll [AWS::EC2::Subnet::Id, VpcId], !RefAll AWS::EC2::VPC::Id]`: true,
		`!EachMemberIn [!Ref Subnets, [subnet-1]]`:                                             false,
		`!Contains [!Ref Subnets, !Ref Subnet]`:                                                true,
		`!And [!Contains [[a], a], !Contains [[a], b]]`:                                        false,
		`!If [!Equals [a, b], !Equals [a, a], !Equals [a, b]]`:                                 false,
	} {
		t.Run(assertion, func(t *testing.T) {
			failing := assertion
			if holds {
				failing = "!Not [" + assertion + "]"
			}
			load(t, rule("Assertions: [{Assert: !Not ["+failing+"]}]"))
			load(t, rule("RuleCondition: !Equals [!Ref Vpc, other], Assertions: [{Assert: "+failing+"}]"))
			refused(t, rule("RuleCondition: !Equals [!Ref Vpc, vpc-1], Assertions: [{Assert: "+failing+"}]"), "RULE_FAILED", "rule R")
		})
	}
}
