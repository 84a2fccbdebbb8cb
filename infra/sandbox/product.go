package sandbox

import (
	"time"

	"github.com/aws/aws-lambda-go/lambda"

	"updraft/functions"
	"updraft/functions/advance"
	"updraft/functions/plan"
	"updraft/functions/resource"
	"updraft/functions/sweep"
	"updraft/functions/trigger"
	"updraft/infra/sandbox/ccapi"
	"updraft/providers"
	"updraft/providers/registry"
	"updraft/statemachine"
)

// product is the real definition with the real handlers.
func product() installation {
	return installation{
		definition: statemachine.Definition,
		handlers: map[string]func(functions.Env) lambda.Handler{
			Trigger: trigger.New, Plan: plan.New, Resource: resource.New, Advance: advance.New, Sweep: sweep.New,
		},
	}
}

// openCloudControl sets up the stand-in. Its providers reach the account as AWS's would: unseen, and at no cost.
func (s *Sandbox) openCloudControl() {
	duration := s.cfg.Duration
	if duration == nil {
		duration = func(typeName string, op providers.Op) time.Duration {
			return s.table.HandlerTime(typeName, op == providers.Create)
		}
	}
	s.cloudControl = ccapi.New(ccapi.Config{
		Scope:    providers.Scope{Partition: "aws", Region: Region, Account: s.AccountID(), URLSuffix: "amazonaws.com"},
		Schema:   s.cfg.Schema,
		Provider: registry.New(s.awsConfig(Outside, s.route)).Provider,
		Duration: duration,
	})
	s.onClose(s.cloudControl.Close)
}
