package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"updraft/engine/plan"
	"updraft/engine/template"
	"updraft/engine/value"
	"updraft/events"
	"updraft/providers"
)

func TestAMalformedServiceIsRefusedBeforeAnyStep(t *testing.T) {
	const function = "arn:aws:lambda:us-east-1:111122223333:function:handler"
	for name, c := range map[string]struct {
		properties value.Map
		refusal    string
	}{
		"a name":              {value.Map{"ServiceToken": "handler"}, "not the ARN"},
		"another region":      {value.Map{"ServiceToken": "arn:aws:sns:eu-west-1:111122223333:topic"}, "eu-west-1"},
		"too long":            {value.Map{"ServiceToken": function, "ServiceTimeout": "3601"}, "ServiceTimeout is 3601"},
		"well formed":         {value.Map{"ServiceToken": function, "ServiceTimeout": "60"}, ""},
		"not known yet":       {value.Map{"ServiceToken": map[string]any{"Ref": "Topic"}}, ""},
		"a dynamic reference": {value.Map{"ServiceToken": "{{resolve:ssm:handler}}"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			step := &plan.Step{Resource: template.Resource{Address: "Thing", Type: "Custom::Thing", Properties: c.properties}}
			verdict := plan.Judge(&plan.Context{Action: events.Deploy, Scope: providers.Scope{Region: "us-east-1"}}, step, nil, c.properties, "")
			if c.refusal == "" {
				assert.Empty(t, verdict.Errors)
			} else if assert.Len(t, verdict.Errors, 1) {
				assert.Contains(t, verdict.Errors[0].Message, c.refusal)
			}
		})
	}
}
