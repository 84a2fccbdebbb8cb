// Package retain readies a CloudFormation stack for moving: it sets DeletionPolicy: Retain on every resource, at
// every depth, and changes nothing else.
package retain

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation/types"

	"updraft/engine/cfnstack"
	"updraft/engine/route"
	"updraft/engine/template"
)

// maxBody is the largest template that CloudFormation takes without a URL.
const maxBody = 51_200

// Change updates a stack, with the caller's own rights.
type Change struct {
	cfnstack.Reader
	// Publish puts a template where CloudFormation can read it, and returns its URL.
	Publish func(ctx context.Context, body []byte) (string, error)
	Say     func(format string, args ...any)
}

// Apply makes the change, if there is one to make, and waits for it.
func (c Change) Apply(ctx context.Context, name string) error {
	stack, err := c.Read(ctx, name)
	if err != nil {
		return err
	}
	exposed := stack.Exposed()
	if len(exposed) == 0 {
		c.Say("Every resource of the CloudFormation stack %s is Retain already.", stack.Name)
		return nil
	}
	c.Say("Setting DeletionPolicy: Retain in the CloudFormation stack %s, on %s.", stack.Name, strings.Join(exposed, ", "))
	id, err := c.propose(ctx, stack)
	if err != nil {
		return err
	}
	if err := c.vet(ctx, id, ""); err != nil {
		_, dropErr := c.Client.DeleteChangeSet(context.WithoutCancel(ctx), &cloudformation.DeleteChangeSetInput{ChangeSetName: &id})
		return errors.Join(fmt.Errorf("%s is unchanged: %w. Set DeletionPolicy: Retain in your own template, and deploy that with CloudFormation", stack.Name, err), dropErr)
	}
	return c.execute(ctx, stack, id)
}

// rewrite returns a stack's template with the policies set, and publishes those of its nested stacks.
func (c Change) rewrite(ctx context.Context, stack *cfnstack.Stack) ([]byte, error) {
	document := stack.Template
	for _, resource := range stack.Resources {
		switch {
		case resource.Exposed:
			document = with(document, string(template.Retain), "Resources", resource.LogicalID, "DeletionPolicy")
		case resource.Nested != nil && len(resource.Nested.Exposed()) > 0:
			body, err := c.rewrite(ctx, resource.Nested)
			if err != nil {
				return nil, err
			}
			url, err := c.Publish(ctx, body)
			if err != nil {
				return nil, err
			}
			document = with(document, url, "Resources", resource.LogicalID, "Properties", "TemplateURL")
		}
	}
	return document.MarshalJSON()
}

// with returns a document with a text at a path. It copies, since an anchor's node can be in several places.
func with(n *template.Node, text string, path ...string) *template.Node {
	if len(path) == 0 {
		return &template.Node{Kind: template.StringNode, Text: text}
	}
	out := &template.Node{Kind: template.MapNode}
	if n != nil {
		out.Entries = slices.Clone(n.Entries)
	}
	entry := template.Entry{Key: path[0], Value: with(n.Get(path[0]), text, path[1:]...)}
	if at := slices.IndexFunc(out.Entries, func(e template.Entry) bool { return e.Key == entry.Key }); at >= 0 {
		out.Entries[at] = entry
	} else {
		out.Entries = append(out.Entries, entry)
	}
	return out
}

func (c Change) propose(ctx context.Context, stack *cfnstack.Stack) (id string, err error) {
	in := &cloudformation.CreateChangeSetInput{
		StackName: &stack.Name, ChangeSetName: new("updraft-retain-" + rand.Text()), ChangeSetType: types.ChangeSetTypeUpdate,
		IncludeNestedStacks: new(true), Capabilities: types.Capability("").Values(),
	}
	for _, name := range slices.Sorted(maps.Keys(stack.Parameters)) {
		in.Parameters = append(in.Parameters, types.Parameter{ParameterKey: &name, UsePreviousValue: new(true)})
	}
	for _, key := range slices.Sorted(maps.Keys(stack.Tags)) {
		in.Tags = append(in.Tags, types.Tag{Key: &key, Value: new(stack.Tags[key])})
	}
	body, err := c.rewrite(ctx, stack)
	if err != nil {
		return "", err
	}
	if len(body) <= maxBody {
		in.TemplateBody = new(string(body))
	} else if url, err := c.Publish(ctx, body); err != nil {
		return "", err
	} else {
		in.TemplateURL = &url
	}
	out, err := c.Client.CreateChangeSet(ctx, in)
	if err != nil {
		return "", fmt.Errorf("create a change set for %s: %w", stack.Name, err)
	}
	return aws.ToString(out.Id), nil
}

// vet fails if a change set does more than was asked. It can: CloudFormation hands a template back with a ? for
// each character outside ASCII, and reads SSM parameters anew at every update.
func (c Change) vet(ctx context.Context, id, prefix string) error {
	page, err := c.await(ctx, id, func(set *cloudformation.DescribeChangeSetOutput) bool {
		return set.Status != types.ChangeSetStatusCreatePending && set.Status != types.ChangeSetStatusCreateInProgress
	})
	// A nested stack with nothing to change has a change set that failed, under one that did not.
	if err == nil && prefix == "" && page.Status != types.ChangeSetStatusCreateComplete {
		return fmt.Errorf("CloudFormation refused the change set: %s", aws.ToString(page.StatusReason))
	}
	for err == nil {
		for _, change := range page.Changes {
			if change.ResourceChange == nil {
				continue
			}
			address := prefix + aws.ToString(change.ResourceChange.LogicalResourceId)
			if what := excess(change.ResourceChange); what != "" {
				return fmt.Errorf("the update would also %s %s", what, address)
			}
			if nested := change.ResourceChange.ChangeSetId; nested != nil {
				if err := c.vet(ctx, *nested, address+"/"); err != nil {
					return err
				}
			}
		}
		if page.NextToken == nil {
			return nil
		}
		page, err = c.Client.DescribeChangeSet(ctx, &cloudformation.DescribeChangeSetInput{ChangeSetName: &id, NextToken: page.NextToken})
	}
	return err
}

// excess says what a change does beyond setting a policy, or "". Whatever reads a nested stack's output is listed
// as a dynamic change, which comes to nothing where no resource changes.
func excess(change *types.ResourceChange) string {
	switch {
	case change.Action != types.ChangeActionModify:
		return strings.ToLower(string(change.Action))
	case change.Replacement == types.ReplacementTrue:
		return "replace"
	}
	for _, detail := range change.Details {
		target := detail.Target
		if target == nil || target.Attribute != types.ResourceAttributeProperties && target.Attribute != types.ResourceAttributeTags {
			continue
		}
		name := aws.ToString(target.Name)
		if aws.ToString(change.ResourceType) == route.StackType && (name == "TemplateURL" || change.ChangeSetId != nil) {
			continue
		}
		if detail.Evaluation == types.EvaluationTypeStatic || detail.ChangeSource == types.ChangeSourceDirectModification {
			return strings.TrimSuffix("change "+string(target.Attribute)+"."+name, ".") + " of"
		}
	}
	return ""
}

func (c Change) execute(ctx context.Context, stack *cfnstack.Stack, id string) error {
	if _, err := c.Client.ExecuteChangeSet(ctx, &cloudformation.ExecuteChangeSetInput{ChangeSetName: &id}); err != nil {
		return fmt.Errorf("execute the change set of %s: %w", stack.Name, err)
	}
	// Until the change set has begun, the stack's status is that of its last update.
	_, err := c.await(ctx, id, func(set *cloudformation.DescribeChangeSetOutput) bool {
		return set.ExecutionStatus != types.ExecutionStatusAvailable && set.ExecutionStatus != types.ExecutionStatusExecuteInProgress
	})
	if err != nil {
		return err
	}
	return poll(ctx, func() (bool, error) {
		switch live, err := c.Describe(ctx, stack.ID); {
		case err != nil:
			return true, fmt.Errorf("follow the update of %s: %w", stack.Name, err)
		case live == nil:
			return true, fmt.Errorf("%s was deleted during its update", stack.Name)
		case strings.HasSuffix(string(live.StackStatus), "_IN_PROGRESS"):
			return false, nil
		case live.StackStatus != types.StackStatusUpdateComplete:
			return true, fmt.Errorf("the update of %s ended in %s. Its events in CloudFormation say why", stack.Name, live.StackStatus)
		}
		return true, nil
	})
}

func (c Change) await(ctx context.Context, id string, done func(*cloudformation.DescribeChangeSetOutput) bool) (set *cloudformation.DescribeChangeSetOutput, err error) {
	err = poll(ctx, func() (bool, error) {
		if set, err = c.Client.DescribeChangeSet(ctx, &cloudformation.DescribeChangeSetInput{ChangeSetName: &id}); err != nil {
			return true, fmt.Errorf("describe the change set: %w", err)
		}
		return done(set), nil
	})
	return set, err
}

func poll(ctx context.Context, look func() (done bool, err error)) error {
	for pause := 250 * time.Millisecond; ; pause = min(2*pause, 4*time.Second) {
		if done, err := look(); done {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}
