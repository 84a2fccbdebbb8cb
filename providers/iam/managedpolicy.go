package iam

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"updraft/providers/internal/kit"
	"updraft/providers/internal/paging"
)

const versionsPerPolicy = 5

type managedProperties struct {
	ManagedPolicyName string `sdk:"PolicyName"`
	Path              string `default:"/"`
	Description       string
	PolicyDocument    kit.Document `cfn:",required"`
	Roles             []string     `cfn:",unordered"`
	Users             []string     `cfn:",unordered"`
	Groups            []string     `cfn:",unordered"`
}

type managedCall = kit.Call[*iam.Client, managedProperties]

func managedPolicy() kit.Type[*iam.Client, managedProperties] {
	return kit.Type[*iam.Client, managedProperties]{
		Facts: kit.Facts{
			Creation: kit.Refuses, Global: true, Eventual: true, Errors: conflicts(),
			Name: &kit.Name{Property: "ManagedPolicyName", Max: 128, FromID: kit.After("/")},
		},
		ID:       func(c *managedCall) string { return pathARN(c.Operation, "policy", c.Props.Path) },
		Describe: func(c *managedCall) { c.Attr("PolicyArn", c.ID) },
		Create: func(c *managedCall) error {
			out, err := c.Client.CreatePolicy(c.Ctx, kit.To[*iam.CreatePolicyInput](c.Props))
			if err == nil && out.Policy != nil {
				noteManaged(c, out.Policy)
			}
			return err
		},
		Read: func(c *managedCall) (*managedProperties, error) {
			policy, err := getManaged(c)
			return kit.To[*managedProperties](policy), err
		},
		Delete: deleteManaged,
		Settings: []kit.Setting[*iam.Client, managedProperties]{
			{On: []string{"PolicyDocument"}, InCreate: true, Put: putManagedDocument, Read: readManagedDocument},
			{On: []string{"Roles", "Users", "Groups"}, Put: putManagedHolders, Read: readManagedHolders},
		},
	}
}

func noteManaged(c *managedCall, policy *types.Policy) {
	c.Attr("PolicyId", policy.PolicyId)
	c.Attr("DefaultVersionId", policy.DefaultVersionId)
	c.Attr("IsAttachable", policy.IsAttachable)
	c.Attr("AttachmentCount", aws.ToInt32(policy.AttachmentCount))
	c.Attr("PermissionsBoundaryUsageCount", aws.ToInt32(policy.PermissionsBoundaryUsageCount))
	for name, date := range map[string]*time.Time{"CreateDate": policy.CreateDate, "UpdateDate": policy.UpdateDate} {
		if date != nil {
			c.Attr(name, date.UTC().Format(time.RFC3339))
		}
	}
}

// getManaged also brings the attributes up to date.
func getManaged(c *managedCall) (*types.Policy, error) {
	out, err := c.Client.GetPolicy(c.Ctx, &iam.GetPolicyInput{PolicyArn: &c.ID})
	if err != nil || out.Policy == nil {
		return nil, cmp.Or(err, kit.NotFound())
	}
	noteManaged(c, out.Policy)
	return out.Policy, nil
}

func readManagedDocument(c *managedCall, p *managedProperties) error {
	out, err := c.Client.GetPolicyVersion(c.Ctx, &iam.GetPolicyVersionInput{PolicyArn: &c.ID, VersionId: new(c.Attribute("DefaultVersionId"))})
	if err == nil && out.PolicyVersion != nil {
		p.PolicyDocument = kit.EscapedDocument(out.PolicyVersion.Document)
	}
	return err
}

// spareVersions lists the versions that are not in force, the oldest first.
func spareVersions(c *managedCall) ([]string, error) {
	pages := iam.NewListPolicyVersionsPaginator(c.Client, &iam.ListPolicyVersionsInput{PolicyArn: &c.ID})
	versions, err := paging.All(c.Ctx, pages, func(page *iam.ListPolicyVersionsOutput) (ids []string) {
		for _, version := range page.Versions {
			if !version.IsDefaultVersion {
				ids = append(ids, aws.ToString(version.VersionId))
			}
		}
		return ids
	})
	slices.SortFunc(versions, func(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b)) })
	return versions, err
}

func deleteVersions(c *managedCall, versions []string) error {
	return each(versions, func(version *string) error {
		return kit.IgnoreMissing(c.Client.DeletePolicyVersion(c.Ctx, &iam.DeletePolicyVersionInput{PolicyArn: &c.ID, VersionId: version}))
	})
}

// putManagedDocument adds a version, and drops the oldest if there is no room for it.
func putManagedDocument(c *managedCall) error {
	input := &iam.CreatePolicyVersionInput{PolicyArn: &c.ID, PolicyDocument: c.Props.PolicyDocument.Text(), SetAsDefault: true}
	out, err := c.Client.CreatePolicyVersion(c.Ctx, input)
	if kit.Code(err) == "LimitExceeded" {
		spare, listErr := spareVersions(c)
		if listErr != nil || len(spare) < versionsPerPolicy-1 {
			return cmp.Or(listErr, err) // The limit is on the document's size.
		}
		if err = deleteVersions(c, spare[:1]); err == nil {
			out, err = c.Client.CreatePolicyVersion(c.Ctx, input)
		}
	}
	if err == nil && out.PolicyVersion != nil {
		c.Attr("DefaultVersionId", out.PolicyVersion.VersionId)
		c.Attr("UpdateDate", aws.ToTime(out.PolicyVersion.CreateDate).UTC().Format(time.RFC3339))
	}
	return err
}

// holders returns kind|name for each identity that the policy is attached to.
func (p *managedProperties) holders() []string {
	var holders []string
	for kind, names := range map[string][]string{"Role": p.Roles, "User": p.Users, "Group": p.Groups} {
		for _, name := range names {
			holders = append(holders, kit.JoinID(kind, name))
		}
	}
	slices.Sort(holders)
	return slices.Compact(holders)
}

func holderOf(c *managedCall, holder string) identity {
	kind, name, _ := strings.Cut(holder, "|")
	return identityNamed(c.Ctx, c.Client, kind, name)
}

func detachManaged(c *managedCall, holders []string) error {
	return each(holders, func(holder *string) error { return holderOf(c, *holder).detach(&c.ID) })
}

func putManagedHolders(c *managedCall) error {
	add, remove := kit.DiffSet(c, (*managedProperties).holders)
	if err := each(add, func(holder *string) error { return holderOf(c, *holder).attach(&c.ID) }); err != nil {
		return err
	}
	if c.Creating() {
		c.Attr("AttachmentCount", len(add))
		return nil
	}
	if err := detachManaged(c, remove); err != nil {
		return err
	}
	return kit.Err(getManaged(c))
}

// listHolders lists all that use the policy, as permissions or, with no filter, also as a boundary.
func listHolders(c *managedCall, filter types.PolicyUsageType) (*managedProperties, error) {
	var p managedProperties
	pages := iam.NewListEntitiesForPolicyPaginator(c.Client, &iam.ListEntitiesForPolicyInput{PolicyArn: &c.ID, PolicyUsageFilter: filter})
	for pages.HasMorePages() {
		page, err := pages.NextPage(c.Ctx)
		if err != nil {
			return nil, err
		}
		for _, role := range page.PolicyRoles {
			p.Roles = append(p.Roles, aws.ToString(role.RoleName))
		}
		for _, user := range page.PolicyUsers {
			p.Users = append(p.Users, aws.ToString(user.UserName))
		}
		for _, group := range page.PolicyGroups {
			p.Groups = append(p.Groups, aws.ToString(group.GroupName))
		}
	}
	return &p, nil
}

// readManagedHolders lists only declared holders. A managed policy is there for others to attach too.
func readManagedHolders(c *managedCall, p *managedProperties) error {
	if len(c.Props.holders()) == 0 {
		return nil
	}
	live, err := listHolders(c, types.PolicyUsageTypePermissionsPolicy)
	if err == nil {
		p.Roles, p.Users, p.Groups = among(c.Props.Roles, live.Roles), among(c.Props.Users, live.Users), among(c.Props.Groups, live.Groups)
	}
	return err
}

// deleteManaged never takes the policy from an identity that the template does not name.
func deleteManaged(c *managedCall) error {
	var ours []string
	for _, prior := range c.Priors {
		ours = append(ours, prior.holders()...)
	}
	if len(ours) > 0 {
		if err := managedGuard(c, ours)(); err != nil {
			return err
		}
		if err := detachManaged(c, ours); err != nil {
			return err
		}
	}
	input := &iam.DeletePolicyInput{PolicyArn: &c.ID}
	if _, err := c.Client.DeletePolicy(c.Ctx, input); kit.Code(err) != "DeleteConflict" {
		return err
	}
	if err := managedGuard(c, nil)(); err != nil {
		return err
	}
	spare, err := spareVersions(c)
	if err == nil {
		err = deleteVersions(c, spare)
	}
	if err != nil {
		return err
	}
	return kit.Err(c.Client.DeletePolicy(c.Ctx, input))
}
