package template_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"updraft/engine/template"
)

type macroRequest struct {
	Region, AccountID, TransformID, RequestID string
	Fragment                                  json.RawMessage
	Params, TemplateParameterValues           map[string]any
}

// macroAccount has three macros. Replace changes the text Old to New in its fragment's JSON, Say answers with its
// parameter Text, and Raw makes its parameter Response the whole response, with ID for the request's id.
type macroAccount struct {
	*account
	requests []macroRequest
}

func (a *macroAccount) RunMacro(_ context.Context, name string, sent []byte) ([]byte, bool, error) {
	var r macroRequest
	if err := json.Unmarshal(sent, &r); err != nil {
		return nil, false, err
	}
	a.requests = append(a.requests, r)
	var fragment any
	switch name {
	case "Replace":
		fragment = json.RawMessage(strings.ReplaceAll(string(r.Fragment), fmt.Sprint(r.Params["Old"]), fmt.Sprint(r.Params["New"])))
	case "Say":
		fragment = r.Params["Text"]
	case "Raw":
		return []byte(strings.ReplaceAll(fmt.Sprint(r.Params["Response"]), "ID", r.RequestID)), true, nil
	default:
		return nil, false, nil
	}
	response, err := json.Marshal(map[string]any{"requestId": r.RequestID, "status": "SUCCESS", "fragment": fragment})
	return response, true, err
}

func withMacros(texts map[string]string) (*macroAccount, option) {
	a := &macroAccount{account: &account{files: texts, asked: map[string]int{}}}
	return a, func(in *template.Input) { in.Account = a }
}

func replace(old, text string) string {
	return fmt.Sprintf("{Name: Replace, Parameters: {Old: '%s', New: '%s'}}", old, text)
}

func TestMacrosRunFromTheDeepestOutwardsAndThenInTheirList(t *testing.T) {
	_, macros := withMacros(nil)
	loaded := load(t, `
Transform: [`+replace("v4", "v5")+`, `+replace("v5", "v6")+`]
Resources:
  Fn::Transform: [`+replace("v2", "v3")+`, `+replace("v3", "v4")+`]
  R:
    Type: A::B::C
    Properties:
      Fn::Transform: `+replace("v1", "v2")+`
      V: !Transform {Name: Say, Parameters: {Text: v1}}`, macros)
	assert.JSONEq(t, `{"V": "v6"}`, finished(t, resource(t, loaded, "R"), nil))
	assert.Equal(t, 5, resource(t, loaded, "R").Line)
}

func TestWhatAMacroIsSent(t *testing.T) {
	fake, macros := withMacros(nil)
	load(t, `
Transform: {Name: Replace, Parameters: {Old: x, Size: !Sub "${AWS::StackName}-${Size}", Found: !FindInMap [M, "true", a], Hidden: !Ref Hidden, Late: !Ref Topic}}
Parameters:
  Size: {Type: "AWS::SSM::Parameter::Value<String>", Default: /app/size}
  List: {Type: CommaDelimitedList, Default: "a, b"}
  Hidden: {Type: String, NoEcho: true}
Mappings: {M: {True: {a: 010}}}
`+topic, macros, given("Hidden", canary))
	require.Len(t, fake.requests, 1)
	r := fake.requests[0]
	assert.Equal(t, []string{"eu-west-1", "111122223333", "111122223333::Replace"}, []string{r.Region, r.AccountID, r.TransformID})
	assert.JSONEq(t, `{"Size": "large", "List": ["a", "b"], "Hidden": "****"}`, toJSON(t, r.TemplateParameterValues))
	assert.JSONEq(t, `{"Old": "x", "Size": "Shop-large", "Found": 8, "Hidden": {"Ref": "Hidden"}, "Late": {"Ref": "Topic"}}`, toJSON(t, r.Params))
	assert.Contains(t, string(r.Fragment), `"Mappings":{"M":{"true":{"a":8}}},"Resources"`)
	assert.NotContains(t, string(r.Fragment), "Transform")
}

func TestAMacroSeesWhatTheTransformsBeforeItMade(t *testing.T) {
	const rest = `]
Resources:
  Table: {Type: AWS::Serverless::SimpleTable}
  Fn::ForEach::Topics: [N, [A], {"Topic${N}": {Type: AWS::SNS::Topic}}]`
	const builtIn = "AWS::LanguageExtensions, AWS::Serverless-2016-10-31"
	for list, sees := range map[string][]string{
		replace("x", "x") + ", " + builtIn:                                               {"SimpleTable", "Fn::ForEach"},
		"AWS::LanguageExtensions, " + replace("x", "x") + ", AWS::Serverless-2016-10-31": {"SimpleTable", "TopicA"},
		builtIn + ", " + replace("x", "x"):                                               {"AWS::DynamoDB::Table", "TopicA"},
	} {
		fake, macros := withMacros(nil)
		loaded := load(t, "Transform: ["+list+rest, macros)
		assert.ElementsMatch(t, []string{"Table", "TopicA"}, addresses(loaded), list)
		assert.Equal(t, "AWS::DynamoDB::Table", resource(t, loaded, "Table").Type)
		for _, text := range sees {
			assert.Contains(t, string(fake.requests[0].Fragment), text, list)
		}
	}
}

func TestAMacroMayBringSyntaxAndParametersOfItsOwn(t *testing.T) {
	_, macros := withMacros(nil)
	loaded := load(t, "Transform: ["+replace(`"Inputs"`, `"Parameters"`)+", "+replace("My::Thing::MODULE", "A::B::C")+`]
Inputs: {P: {Type: String}}
Resources: {R: {Type: My::Thing::MODULE, Properties: {V: !Ref P}}}`, macros, given("P", "a"))
	assert.Equal(t, "a", resource(t, loaded, "R").Properties["V"])
	assert.Equal(t, "a", loaded.Parameters["P"])
}

func TestAMacroInANestedStackGoesWithoutWhatIsNotKnown(t *testing.T) {
	fake, macros := withMacros(map[string]string{"https://b/child": "Transform: " + replace("x", "x") + "\n" + withV("String")})
	loaded := load(t, "Resources: {T: {Type: A::B::C}, S: "+stackAfter("child", "", "V: !Ref T")+"}", macros)
	assert.Empty(t, fake.requests[0].TemplateParameterValues)
	assert.Equal(t, []string{"VALUE_NOT_KNOWN_YET"}, codes(loaded.Warnings))
}

func TestMacroRefusals(t *testing.T) {
	raw := func(response string) string { return "{Name: Raw, Parameters: {Response: '" + response + "'}}" }
	made := func(fragment string) string {
		return raw(`{"requestId": "ID", "status": "success", "fragment": ` + fragment + "}")
	}
	for transform, want := range map[string][2]string{
		"Absent":                         {"UNSUPPORTED_MACRO", "first deploy one"},
		"AWS::SecretsManager-2024-09-16": {"UNSUPPORTED_MACRO", "get-template"},
		"{Name: Say, Params: {}}":        {"INVALID_TEMPLATE", "Params"},
		"Say":                            {"MACRO_FAILED", "no fragment"},
		raw("null"):                      {"MACRO_FAILED", "no status"},
		raw(`{"status": "failed", "errorMessage": "too few"}`): {"MACRO_FAILED", "too few"},
		raw(`{"status": "success", "fragment": {}}`):           {"MACRO_FAILED", "requestId"},
		made(`{"Transform": "Say"}`):                           {"MACRO_FAILED", "may not call another"},
		made(`{"Resources": {"Fn::Transform": {}}}`):           {"MACRO_FAILED", "Fn::Transform"},
		made(`"text"`): {"INVALID_TEMPLATE", "but this is a string"},
		made(strings.Repeat("[", 300) + strings.Repeat("]", 300)): {"LIMIT_EXCEEDED", "levels deep"},
		made(`{"Description": "\u002a***"}`):                      {"SECRET_NOT_ALLOWED", "Ref"},
	} {
		_, macros := withMacros(nil)
		refused(t, "Transform: "+transform+"\nParameters: {P: {Type: String, NoEcho: true, Default: a}}\n"+topic, want[0], want[1], macros)
	}
	fake, macros := withMacros(nil)
	refused(t, "Transform: Say\nParameters: {P: {Type: String}}\n"+topic, "MISSING_PARAMETER", "no value", macros)
	assert.Empty(t, fake.requests)
	refused(t, topic+"Metadata: ["+strings.Repeat("!Transform {Name: Say, Parameters: {Text: a}}, ", 501)+"]", "LIMIT_EXCEEDED", "500 places", macros)
}

func TestTheDefinitionOfAMacro(t *testing.T) {
	const text = "Outputs: {O: {Value: !Ref M}}\nResources: {M: {Type: AWS::CloudFormation::Macro, Properties: {Name: Upper, %s}}}"
	loaded := load(t, fmt.Sprintf(text, "FunctionName: f, LogGroupName: g"))
	assert.Equal(t, "Upper", loaded.Outputs[0].Value)
	assert.Equal(t, []string{"SETTING_IGNORED"}, codes(loaded.Warnings))
	refused(t, fmt.Sprintf(text, "Description: d"), "MISSING_PROPERTY", "FunctionName")
	refused(t, fmt.Sprintf(text, "FunctionName: f, Role: r"), "INVALID_PROPERTY", "Role")
	refused(t, fmt.Sprintf(text, "FunctionName: '{{resolve:secretsmanager:s}}'"), "SECRET_NOT_ALLOWED", "FunctionName")
}
