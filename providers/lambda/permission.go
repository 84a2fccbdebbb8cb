package lambda

import (
	"encoding/json"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/lambda"

	"updraft/providers/internal/kit"
)

type permissionProperties struct {
	FunctionName          string `cfn:",required"`
	Action                string `cfn:",required"`
	Principal             string `cfn:",required"`
	PrincipalOrgID        string
	SourceAccount         string
	SourceArn             string
	EventSourceToken      string
	FunctionURLAuthType   string `cfn:"FunctionUrlAuthType" oneof:"AWS_IAM NONE"`
	InvokedViaFunctionURL *bool  `cfn:"InvokedViaFunctionUrl" default:"false"`
}

type permissionCall = kit.Call[*lambda.Client, permissionProperties]

// permission is one statement of a function's policy. Its Sid is a generated name, so no two records share one.
func permission() kit.Type[*lambda.Client, permissionProperties] {
	return kit.Type[*lambda.Client, permissionProperties]{
		Facts: kit.Facts{Creation: kit.Refuses, Name: &kit.Name{Max: 100, FromID: kit.After("|")}, Errors: conflicts()},
		ID:    func(c *permissionCall) string { return kit.JoinID(c.Props.FunctionName, c.Name) },
		Describe: func(c *permissionCall) {
			c.Ref = c.Name
			c.Attr("Id", c.Name)
		},
		Create: func(c *permissionCall) error {
			input := kit.To[*lambda.AddPermissionInput](c.Props)
			input.StatementId = &c.Name
			return unlessTaken(kit.Err(c.Client.AddPermission(c.Ctx, input)))
		},
		Read: readPermission,
		Delete: func(c *permissionCall) error {
			return kit.Err(c.Client.RemovePermission(c.Ctx, &lambda.RemovePermissionInput{FunctionName: new(c.Part(0)), StatementId: &c.Name}))
		},
	}
}

// permissionStatement is what AddPermission writes.
type permissionStatement struct {
	Sid               string
	Action, Principal any
	Condition         map[string]map[string]any
}

func readPermission(c *permissionCall) (*permissionProperties, error) {
	out, err := c.Client.GetPolicy(c.Ctx, &lambda.GetPolicyInput{FunctionName: new(c.Part(0))})
	if err != nil {
		return nil, err
	}
	var policy struct{ Statement []permissionStatement }
	if err := json.Unmarshal([]byte(aws.ToString(out.Policy)), &policy); err != nil {
		return nil, kit.Failf("the function's policy cannot be read: %w", err)
	}
	for _, statement := range policy.Statement {
		if statement.Sid == c.Name {
			return statement.properties(c), nil
		}
	}
	return nil, kit.NotFound()
}

func (s permissionStatement) properties(c *permissionCall) *permissionProperties {
	conditions := map[string]string{}
	for _, tests := range s.Condition {
		for key, value := range tests {
			conditions[strings.ToLower(key)] = kit.To[string](value)
		}
	}
	principal := kit.To[string](s.Principal)
	if byKind, ok := s.Principal.(map[string]any); ok {
		for _, value := range byKind {
			principal = kit.To[string](value)
		}
	}
	if principal == "arn:"+c.Partition+":iam::"+c.Props.Principal+":root" {
		principal = c.Props.Principal
	}
	return &permissionProperties{
		FunctionName: asDeclared(c.Operation, c.Props.FunctionName, c.Part(0)), Action: kit.To[string](s.Action), Principal: principal,
		PrincipalOrgID: conditions["aws:principalorgid"], SourceAccount: conditions["aws:sourceaccount"], SourceArn: conditions["aws:sourcearn"],
		EventSourceToken: conditions["lambda:eventsourcetoken"], FunctionURLAuthType: conditions["lambda:functionurlauthtype"],
		InvokedViaFunctionURL: kit.To[*bool](conditions["lambda:invokedviafunctionurl"]),
	}
}
