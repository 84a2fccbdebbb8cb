package run

import (
	"context"
	"maps"
	"slices"
	"strings"

	"updraft/engine/plan"
	"updraft/engine/route"
	"updraft/engine/state"
	"updraft/engine/step"
	"updraft/engine/value"
	"updraft/events"
	"updraft/providers"
)

// checkAssertions refuses an upload that is meant for another place, or for a stack that is not there.
func (p *planning) checkAssertions() {
	refuse := func(code, format string, args ...any) { p.Errors = append(p.Errors, problem(code, format, args...)) }
	if want := p.upload.AssertAccount; want != "" && want != p.Scope.Account {
		refuse(events.CodeWrongAccount, "the deployment file is for the account %s, and this is %s. Upload it there, or correct account", want, p.Scope.Account)
	}
	if want := p.upload.AssertRegion; want != "" && want != p.Scope.Region {
		refuse(events.CodeWrongRegion, "the deployment file is for the region %s, and this is %s. Upload it there, or correct region", want, p.Scope.Region)
	}
	switch action := p.action(); {
	case p.stack.Exists:
	case p.upload.MustExist:
		refuse(events.CodeStackNotFound, "the deployment file says must-exist, and there is no stack %s. Check the name, or remove must-exist to create it", p.Stack)
	case action == events.Deploy || action == events.Diff || action == events.Import:
	case action == events.Destroy && p.stack.Serial > 0:
		p.Notes = append(p.Notes, problem(events.CodeAlreadyDestroyed, "the stack %s has nothing left to destroy", p.Stack))
	default:
		refuse(events.CodeStackNotFound, "there is no stack %s. Names are case-sensitive; updraft state list shows them", p.Stack)
	}
}

// checkNewName refuses a new stack whose name is probably meant for one that exists.
func (p *planning) checkNewName(ctx context.Context) error {
	if p.stack.Exists {
		return nil
	}
	var twin, foreign []events.Problem
	var unchecked error
	err := together(func() error {
		stacks, err := state.Stacks(ctx, p.State)
		for _, name := range stacks {
			if name == p.Stack || !strings.EqualFold(name, p.Stack) {
				continue
			}
			other, err := state.Load(ctx, p.State, name)
			if refusal, err := unreadable(err); err != nil {
				return err
			} else if refusal != nil || other.Exists || other.Lock != nil {
				twin = append(twin, problem(events.CodeStackNameCase, "there is no stack %s, but there is %s. Use that name, or one that differs in more than case", p.Stack, name))
			}
		}
		return err
	}, func() error {
		if p.action() == events.Import {
			return nil
		}
		stack, err := p.lookups.CloudFormationStack(ctx, p.Stack)
		if unchecked = err; stack != nil {
			foreign = append(foreign, problem(events.CodeCloudFormationStackExists,
				"CloudFormation has a live stack named %s, and a deploy would make a second copy of it. To move it here, run updraft import --stack %[1]s --from-stack %[1]s; otherwise choose another name", p.Stack))
		}
		return nil
	})
	if unchecked != nil {
		p.Warnings = append(p.Warnings, problem(events.CodeNameNotChecked, "%v. The deploy goes on without that check", unchecked))
	}
	if p.Errors = append(p.Errors, twin...); p.action() == events.Diff {
		p.Warnings = append(p.Warnings, foreign...)
	} else {
		p.Errors = append(p.Errors, foreign...)
	}
	return err
}

// warnOfLiteralSecrets warns of each NoEcho value that the upload itself holds, as a parameter or as a Default.
func (p *planning) warnOfLiteralSecrets() {
	t := p.request.Template
	for _, name := range slices.Sorted(maps.Keys(t.Parameters)) {
		_, given := p.upload.Parameters[name]
		text, _ := value.Text(value.Reveal(t.Parameters[name]))
		if (given || slices.Contains(t.Defaulted, name)) && value.HasSecret(t.Parameters[name]) && text != "" && !strings.Contains(text, "{{resolve:") {
			p.Warnings = append(p.Warnings, problem(events.CodeLiteralSecret,
				"the NoEcho parameter %s is given as a literal, which stays in this version of the upload. Keep it in Secrets Manager or SSM, and pass a dynamic reference such as {{resolve:secretsmanager:NAME}}", name))
		}
	}
}

// mayEmpty reports whether a record's delete may empty the buckets and repositories that it refers to. Any custom
// resource may, as CDK's do, except those of CDK's that are known not to.
func mayEmpty(record *state.Record) bool {
	switch record.Type {
	case "Custom::S3BucketNotifications":
		return false
	case "Custom::CDKBucketDeployment":
		return value.Equal(record.Properties["RetainOnDelete"], "false")
	}
	return route.Custom(record.Type)
}

// checkObstacles looks for what would stop a destroy halfway.
func (p *planning) checkObstacles(ctx context.Context, phase *plan.Phase) {
	emptied := map[string]bool{}
	for _, s := range phase.Steps {
		if s.Kind == plan.Delete && mayEmpty(s.Prior) {
			for _, read := range s.Prior.Reads {
				emptied[read] = true
			}
		}
	}
	findings := make([]plan.Findings, len(phase.Steps))
	_ = forEach(phase.Steps, func(i int, s plan.Step) error {
		record, address := s.Prior, s.Resource.Address
		container := record.Type == "AWS::S3::Bucket" || record.Type == "AWS::ECR::Repository"
		if s.Kind != plan.Delete || record.Missing || route.Custom(record.Type) || route.Inert(record.Type) || container && emptied[address] {
			return nil
		}
		via := route.Existing(record.Type, record.Route())
		if container {
			via = events.SDK // only the service can say whether it is empty
		}
		checker, ok := p.lookups.Provider(record.Type, via).(providers.DeleteChecker)
		if !ok {
			return nil
		}
		req := step.NewRequest(&p.request.Context, address, record, via)
		req.Op, req.Now = providers.Delete, p.Now()
		obstacles, err := checker.Obstacles(ctx, req)
		redactor := step.Redactor(&p.request.Context, record)
		if err != nil && providers.ClassOf(err) != providers.NotFound {
			findings[i].Warnings = []events.Problem{{Code: events.CodeDeleteNotChecked, LogicalID: address, Message: redactor.Text(err.Error()) + ". The delete is tried all the same"}}
		}
		for _, obstacle := range obstacles {
			findings[i].Errors = append(findings[i].Errors, events.Problem{Code: events.CodeDestroyBlocked, LogicalID: address,
				Message: redactor.Text(obstacle) + ". To leave it in the account instead, add --retain " + address})
		}
		return nil
	})
	for _, f := range findings {
		p.Errors, p.Warnings = append(p.Errors, f.Errors...), append(p.Warnings, f.Warnings...)
	}
}

// heldElsewhere refuses each imported resource that another record, of any stack, already stands for.
func (c *call) heldElsewhere(ctx context.Context, imported, before state.Contents) ([]events.Problem, error) {
	names, err := state.Stacks(ctx, c.State)
	if err != nil {
		return nil, err
	}
	found := make([][]events.Problem, len(names))
	err = forEach(names, func(i int, name string) error {
		other := imported
		if name != c.Stack {
			loaded, err := state.Load(ctx, c.State, name)
			if refusal, err := unreadable(err); refusal != nil || err != nil {
				if refusal != nil {
					found[i] = []events.Problem{problem(refusal.Code, "the stack %s may hold these resources, and cannot be checked: %s", name, refusal.Message)}
				}
				return err
			}
			other = loaded.Contents
		}
		holders := slices.Clone(other.Retiring)
		for _, address := range other.Addresses() {
			holders = append(holders, state.Retiring{Address: address, Record: other.Resources[address]})
		}
		for _, address := range imported.Addresses() {
			record := imported.Resources[address]
			if before.Resources[address] != nil || route.Custom(record.Type) || route.Inert(record.Type) {
				continue
			}
			for _, holder := range holders {
				if holder.Record.Instance != record.Instance && holder.Record.Overlaps(record) {
					refusal := problem(events.CodeImportHeldElsewhere, "%s is held by the stack %s, as %s. Forget it there first", record.PhysicalID, name, holder.Address)
					refusal.LogicalID = address
					found[i] = append(found[i], refusal)
				}
			}
		}
		return nil
	})
	return slices.Concat(found...), err
}
