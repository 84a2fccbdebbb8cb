package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"updraft/events"
)

func TestLanguageThatReadsTheAccount(t *testing.T) {
	s := newWatchedStack(t)
	s.upload("templates/attributes.yaml", "included: !Ref AWS::Region")
	shop := `
Transform: AWS::LanguageExtensions
Parameters:
  Zone: {Type: 'AWS::EC2::AvailabilityZone::Name', Default: us-east-1b}
  Stage: {Type: String, Default: dev}
Rules:
  NoProd: {Assertions: [{Assert: !Not [!Equals [!Ref Stage, prod]], AssertDescription: not from here}]}
Resources:
  Fn::ForEach::Things:
    - Id
    - [One, Two]
    - Thing${Id}:
        Type: AWS::IoT::Thing
        Properties:
          AttributePayload:
            Attributes:
              zone: !Select [1, !GetAZs '']
              Fn::Transform: {Name: 'AWS::Include', Parameters: {Location: 's3://updraft/templates/attributes.yaml'}}
`
	assert.Contains(t, s.refusedUntouched("RULE_FAILED", withSettings(shop, "parameters: {Stage: prod}")).Message, "not from here")
	s.refusedUntouched("INVALID_PARAMETER", withSettings(shop, "parameters: {Zone: us-east-1z}"))
	s.deploy(shop).ok()
	assert.Contains(t, s.held("ThingTwo"), "{included:us-east-1,zone:us-east-1b}")
}

func TestAllOfATemplatesErrorsComeAtOnce(t *testing.T) {
	s := newWatchedStack(t)
	refused := s.deploy(resourcesOf(thingLine("A", "", "!GetAtt B.Arm"), thingLine("B", "", "!Ref C"), thingLine("C", "", "!Ref B"),
		resourceLine("D", namedQuery, "Database: shop"))).is(events.Refused, "CIRCULAR_DEPENDENCY")
	assert.Contains(t, refused.problem(refused.Errors, "UNKNOWN_ATTRIBUTE").Message, "Arn")
	assert.Equal(t, 5, refused.problem(refused.Errors, "MISSING_PROPERTY").Line)
	assert.Empty(t, s.taken())
}

func TestConditionThatTurnsFalseDeletesItsResource(t *testing.T) {
	s := newWatchedStack(t)
	shop := "Parameters: {Mode: {Type: String}}\nConditions: {IsA: !Equals [!Ref Mode, a], IsB: !Not [!Condition IsA]}\n" +
		resourcesOf(thingLine("A", "a", "x", "Condition: IsA"), thingLine("B", "b", "x", "Condition: IsB"))
	for _, mode := range []string{"a", "b"} {
		s.deploy(withSettings(shop, "parameters: {Mode: "+mode+"}")).ok()
		assert.Equal(t, []string{mode}, s.listed(iotThing))
	}
}

func TestFilesAsPeopleSaveThemChangeNothing(t *testing.T) {
	s := newWatchedStack(t)
	clean := resourcesOf(resourceLine("Thing", iotThing, `AttributePayload: {Attributes: {date: "2012-10-17", flag: "true", size: "5"}}`))
	s.deploy(clean).ok()
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for key, body := range map[string]string{
		"Shop.YAML":     "\ufeff---\r\n" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"Shop.template": wide,
		"Shop.yml":      "Metadata: {shared: &shared {date: 2012-10-17, flag: yes, size: 5}}\n" + resourcesOf(resourceLine("Thing", iotThing, "AttributePayload: {Attributes: *shared }")),
		"Shop.Json":     "{\n\t\"Resources\": {\"Thing\": {\"Type\": \"" + iotThing + `", "Properties": {"AttributePayload": {"Attributes": {"date": "2012-10-17", "flag": true, "size": 5}}}}}}`,
	} {
		assert.Empty(t, s.await(s.upload("deploy/"+key, body)).ok().actions(), key)
	}
}
