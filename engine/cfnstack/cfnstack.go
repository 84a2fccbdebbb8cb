// Package cfnstack reads the stacks that CloudFormation holds, so that their resources can move in. It changes nothing.
package cfnstack

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/smithy-go"

	"updraft/engine/internal/stackpolicy"
	"updraft/engine/route"
	"updraft/engine/template"
	"updraft/events"
)

// Masked is what CloudFormation gives for the value of a NoEcho parameter.
const Masked = "****"

// Stack is a CloudFormation stack at rest.
type Stack struct {
	Name, ID string
	// Address is that of the resource which holds a nested stack, and "" for the root.
	Address string
	// Template has its transforms applied. CloudFormation gives a ? for each character outside ASCII.
	Template                  *template.Node
	Parameters, Tags, Outputs map[string]string
	Resources                 []Resource
	// Protected is its termination protection.
	Protected bool
	// Gates has its rollback triggers and their monitoring time.
	Gates events.Gates
}

// Resource is one that a stack holds now.
type Resource struct {
	LogicalID, Address, Type string
	// PhysicalID is, for most types, what Ref gives.
	PhysicalID string
	// Exposed is set if deleting the stack would delete it. What only CloudFormation knows of, such as a nested
	// stack itself, is never exposed.
	Exposed bool
	Nested  *Stack
}

// All returns the stack and those nested in it, at any depth.
func (s *Stack) All() []*Stack {
	all := []*Stack{s}
	for _, resource := range s.Resources {
		if resource.Nested != nil {
			all = append(all, resource.Nested.All()...)
		}
	}
	return all
}

// Exposed lists the addresses of the resources, at any depth, that would be deleted with the stack.
func (s *Stack) Exposed() []string {
	var addresses []string
	for _, stack := range s.All() {
		for _, resource := range stack.Resources {
			if resource.Exposed {
				addresses = append(addresses, resource.Address)
			}
		}
	}
	slices.Sort(addresses)
	return addresses
}

// Qualify returns the address of one of the stack's resources, or the name of one of its outputs, in the root.
func (s *Stack) Qualify(name string) string {
	return strings.TrimPrefix(s.Address+"/"+name, "/")
}

// UnfitError says why a stack cannot be taken over as it stands.
type UnfitError struct{ Code, Message string }

func (e *UnfitError) Error() string { return e.Message }

func unfit(code, format string, args ...any) error {
	return &UnfitError{code, fmt.Sprintf(format, args...)}
}

// Reader reads one account and region.
type Reader struct{ Client *cloudformation.Client }

// NewReader makes no call.
func NewReader(cfg aws.Config) Reader { return Reader{cloudformation.NewFromConfig(cfg)} }

// patient is for the calls that an import makes in numbers, which CloudFormation soon throttles.
func patient(o *cloudformation.Options) { o.Retryer = retry.AddWithMaxAttempts(o.Retryer, 5) }

// says tells CloudFormation's errors apart, which all have one code.
func says(err error, phrase string) bool {
	api, ok := errors.AsType[smithy.APIError](err)
	return ok && api.ErrorCode() == "ValidationError" && strings.Contains(api.ErrorMessage(), phrase)
}

// Describe returns the live stack of a name or an id, or nil.
func (r Reader) Describe(ctx context.Context, name string) (*types.Stack, error) {
	out, err := r.Client.DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &name})
	if says(err, "does not exist") || err == nil && (len(out.Stacks) == 0 || out.Stacks[0].StackStatus == types.StackStatusDeleteComplete) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return &out.Stacks[0], nil
}

// Empty reports whether a stack has no resources, and never had: a change set is all there is, or its create was undone.
func Empty(stack *types.Stack) bool {
	return stack.StackStatus == types.StackStatusReviewInProgress || stack.StackStatus == types.StackStatusRollbackComplete
}

// Policy returns a stack's policy as state holds one, or "" if it has none.
func (r Reader) Policy(ctx context.Context, s *Stack) (string, error) {
	out, err := r.Client.GetStackPolicy(ctx, &cloudformation.GetStackPolicyInput{StackName: &s.ID}, patient)
	if err != nil || strings.TrimSpace(aws.ToString(out.StackPolicyBody)) == "" {
		return "", err
	}
	document, err := stackpolicy.Check([]byte(*out.StackPolicyBody))
	if err != nil || document == stackpolicy.None {
		return "", err
	}
	return document, nil
}

// Read reads a root stack with all that is nested in it.
func (r Reader) Read(ctx context.Context, name string) (*Stack, error) { return r.read(ctx, name, "") }

func (r Reader) read(ctx context.Context, name, address string) (*Stack, error) {
	settled := []types.StackStatus{
		types.StackStatusCreateComplete, types.StackStatusUpdateComplete, types.StackStatusUpdateRollbackComplete,
		types.StackStatusImportComplete, types.StackStatusImportRollbackComplete,
	}
	live, err := r.Describe(ctx, name)
	switch {
	case err != nil:
		return nil, fmt.Errorf("describe the CloudFormation stack %s: %w", name, err)
	case live == nil:
		return nil, unfit(events.CodeFromStackNotFound, "CloudFormation has no stack %s in this account and region. Check the name, which is case-sensitive", name)
	case address == "" && live.RootId != nil:
		return nil, unfit(events.CodeFromStackNested, "%s is a nested stack, and moves with its root. Import %s", name, *live.RootId)
	case Empty(live):
		return nil, unfit(events.CodeFromStackUnsettled, "the CloudFormation stack %s is %s, so it has no resources to import. Deploy its template here instead", name, live.StackStatus)
	case !slices.Contains(settled, live.StackStatus):
		return nil, unfit(events.CodeFromStackUnsettled,
			"the CloudFormation stack %s is %s, so its template may not be what is deployed. Let it finish, or mend it there, and try again", name, live.StackStatus)
	}
	s := &Stack{
		Name: aws.ToString(live.StackName), ID: aws.ToString(live.StackId), Address: address, Protected: aws.ToBool(live.EnableTerminationProtection),
		Parameters: map[string]string{}, Tags: map[string]string{}, Outputs: map[string]string{},
	}
	if rollback := live.RollbackConfiguration; rollback != nil {
		for _, trigger := range rollback.RollbackTriggers {
			s.Gates.RollbackAlarms = append(s.Gates.RollbackAlarms, aws.ToString(trigger.Arn))
		}
		if minutes := aws.ToInt32(rollback.MonitoringTimeInMinutes); minutes > 0 {
			s.Gates.Monitor = fmt.Sprint(minutes, "m")
		}
	}
	for _, each := range live.Parameters {
		s.Parameters[aws.ToString(each.ParameterKey)] = aws.ToString(each.ParameterValue)
	}
	for _, each := range live.Tags {
		s.Tags[aws.ToString(each.Key)] = aws.ToString(each.Value)
	}
	for _, each := range live.Outputs {
		s.Outputs[aws.ToString(each.OutputKey)] = aws.ToString(each.OutputValue)
	}
	if s.Template, err = r.template(ctx, s.ID); err != nil {
		return nil, err
	}
	return s, r.readResources(ctx, s)
}

func (r Reader) template(ctx context.Context, id string) (*template.Node, error) {
	out, err := r.Client.GetTemplate(ctx, &cloudformation.GetTemplateInput{StackName: &id, TemplateStage: types.TemplateStageProcessed}, patient)
	if err != nil {
		return nil, fmt.Errorf("get the template of %s: %w", id, err)
	}
	document, problems := template.Read([]byte(aws.ToString(out.TemplateBody)))
	if len(problems) > 0 {
		return nil, fmt.Errorf("read the template of %s: %s", id, problems[0])
	}
	return document, nil
}

func (r Reader) readResources(ctx context.Context, s *Stack) error {
	for pages := cloudformation.NewListStackResourcesPaginator(r.Client, &cloudformation.ListStackResourcesInput{StackName: &s.ID}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx, patient)
		if err != nil {
			return fmt.Errorf("list the resources of %s: %w", s.ID, err)
		}
		for _, each := range page.StackResourceSummaries {
			id := aws.ToString(each.LogicalResourceId)
			// What an update removed can stay in the list, and is no longer the stack's.
			if id == "" || strings.HasPrefix(string(each.ResourceStatus), "DELETE_") && s.Template.Get("Resources").Get(id) == nil {
				continue
			}
			resource := Resource{LogicalID: id, Address: s.Qualify(id), Type: aws.ToString(each.ResourceType), PhysicalID: aws.ToString(each.PhysicalResourceId)}
			resource.Exposed = !route.Inert(resource.Type) && !retains(s.Template, id)
			if resource.Type == route.StackType {
				if resource.Nested, err = r.read(ctx, resource.PhysicalID, resource.Address); err != nil {
					return err
				}
			}
			s.Resources = append(s.Resources, resource)
		}
	}
	return nil
}

func retains(document *template.Node, logicalID string) bool {
	policy := document.Get("Resources").Get(logicalID).Get("DeletionPolicy")
	return policy != nil && (policy.Text == string(template.Retain) || policy.Text == string(template.RetainExceptOnCreate))
}

// Holder returns the name of the stack that holds a resource, or "", and whether deleting that would delete the resource.
func (r Reader) Holder(ctx context.Context, typeName, physicalID string) (stack string, exposed bool, err error) {
	out, err := r.Client.DescribeStackResources(ctx, &cloudformation.DescribeStackResourcesInput{PhysicalResourceId: &physicalID}, patient)
	if says(err, "does not exist") {
		return "", false, nil
	}
	if err != nil {
		return "", false, fmt.Errorf("ask CloudFormation whether a stack holds it: %w", err)
	}
	for _, each := range out.StackResources {
		gone := each.ResourceStatus == types.ResourceStatusDeleteComplete || each.ResourceStatus == types.ResourceStatusDeleteSkipped
		if gone || aws.ToString(each.ResourceType) != typeName || aws.ToString(each.PhysicalResourceId) != physicalID {
			continue
		}
		document, err := r.template(ctx, aws.ToString(each.StackId))
		return aws.ToString(each.StackName), err != nil || !retains(document, aws.ToString(each.LogicalResourceId)), err
	}
	return "", false, nil
}

// Importers lists the CloudFormation stacks that import an export.
func (r Reader) Importers(ctx context.Context, export string) ([]string, error) {
	var stacks []string
	for pages := cloudformation.NewListImportsPaginator(r.Client, &cloudformation.ListImportsInput{ExportName: &export}); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if says(err, "not imported") || says(err, "does not exist") {
			break
		}
		if err != nil {
			return nil, fmt.Errorf("list the CloudFormation stacks that import %s: %w", export, err)
		}
		stacks = append(stacks, page.Imports...)
	}
	return stacks, nil
}
