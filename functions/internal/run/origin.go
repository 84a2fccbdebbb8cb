package run

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"updraft/engine/cfnstack"
	"updraft/engine/plan"
	"updraft/engine/template"
	"updraft/engine/value"
	"updraft/events"
)

// readOrigin fills in, from the CloudFormation stack that from-stack names, what the upload leaves out. The stack
// keeps that one's ids, so that AWS::StackName and AWS::StackId give what the resources were made with.
func (p *planning) readOrigin(ctx context.Context, in *template.Input) {
	old, err := cfnstack.NewReader(p.lookups.Config).Read(ctx, p.request.Options.FromStack)
	switch unfit, is := errors.AsType[*cfnstack.UnfitError](err); {
	case is:
		p.Errors = append(p.Errors, problem(unfit.Code, "%s", unfit.Message))
		return
	case err != nil:
		p.Errors = append(p.Errors, problem(events.CodeFromStackUnreadable, "%v. Check the provisioning role's rights, and upload again", err))
		return
	case p.stack.Exists && p.stack.StackID != old.ID:
		p.Errors = append(p.Errors, problem(events.CodeStackExists, "there is a stack %s here already, and from-stack makes a new one. Choose another name", p.Stack))
		return
	}
	p.checkRetained(old)
	origin := plan.Origin{Name: old.Name, Resources: map[string]plan.OriginResource{}, Outputs: map[string]string{}}
	ids, documents := map[string]string{}, map[string]*template.Node{}
	for _, stack := range old.All() {
		if stack != old {
			ids[stack.Address], documents[stack.Address] = stack.ID, stack.Template
		}
		for _, resource := range stack.Resources {
			origin.Resources[resource.Address] = plan.OriginResource{Type: resource.Type, PhysicalID: resource.PhysicalID}
		}
		for name, text := range stack.Outputs {
			origin.Outputs[stack.Qualify(name)] = text
		}
	}
	p.request.Origin, p.request.StackID, p.request.NestedIDs = origin, old.ID, ids
	if in.Document == nil {
		in.Document, in.Nested = old.Template, documents
	}
	if !p.stack.Exists {
		if in.Previous = p.originParameters(old, in.Document); !p.upload.TagsGiven {
			p.request.Tags = old.Tags
		}
	}
	if len(p.Errors) > 0 {
		return
	}
	p.Notes = append(p.Notes, problem(events.CodeFromStack, "the CloudFormation stack %s is left as it is. Once it is imported, deploy it there no more, and delete it: its resources stay", old.Name))
	if old.Name != p.Stack {
		p.Notes = append(p.Notes, problem(events.CodeStackNameKept, "AWS::StackName goes on giving %s, so that what is named after it is not replaced", old.Name))
	}
}

// checkRetained refuses while deleting the old stack would delete anything.
func (p *planning) checkRetained(old *cfnstack.Stack) {
	if exposed := old.Exposed(); len(exposed) > 0 {
		p.Errors = append(p.Errors, problem(events.CodeFromStackNotRetained,
			"deleting the CloudFormation stack %s would delete %s. Set DeletionPolicy: Retain on each there, or let the command do it: updraft import --stack %s --from-stack %[1]s --retain-first",
			old.Name, strings.Join(exposed, ", "), p.Stack))
	}
}

// originParameters are the old stack's values. A hidden one must be given: its Default may not be what is deployed.
func (p *planning) originParameters(old *cfnstack.Stack, document *template.Node) value.Map {
	previous := value.Map{}
	for _, name := range slices.Sorted(maps.Keys(old.Parameters)) {
		_, given := p.upload.Parameters[name]
		if text := old.Parameters[name]; text != cfnstack.Masked {
			previous[name] = text
		} else if !given && document.Get("Parameters").Get(name) != nil {
			p.Errors = append(p.Errors, problem(events.CodeMissingParameter,
				"the parameter %s is NoEcho, so CloudFormation does not tell its value. Give the value that is deployed, with -p %[1]s=VALUE or under parameters", name))
		}
	}
	return previous
}

// warnOfForeignImporters names the CloudFormation stacks that rely on an export which moves here.
func (p *planning) warnOfForeignImporters(ctx context.Context, decided *plan.Plan) {
	if p.request.Origin.Name == "" || len(decided.Errors) > 0 {
		return
	}
	reader := cfnstack.NewReader(p.lookups.Config)
	for _, name := range slices.Sorted(maps.Keys(decided.Header.Goal.Exports())) {
		importers, err := reader.Importers(ctx, name)
		if err != nil {
			p.Warnings = append(p.Warnings, problem(events.CodeImportersNotChecked, "%v. Move any that import this stack's exports before you change those", err))
			return
		}
		if len(importers) > 0 {
			p.Warnings = append(p.Warnings, events.Problem{Code: events.CodeExportUsedInCloudFormation, Message: "the export " + name + " is imported by " +
				strings.Join(importers, ", ") + " in CloudFormation, and nothing here keeps it from changing. Move those stacks next, and delete their old ones before " + p.request.Origin.Name})
		}
	}
}
