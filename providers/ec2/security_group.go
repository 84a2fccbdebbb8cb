package ec2

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"updraft/providers"
	"updraft/providers/internal/kit"
	"updraft/providers/internal/paging"
)

type groupProperties struct {
	GroupName            string
	GroupDescription     string        `cfn:",required" sdk:"Description"`
	VpcID                string        `cfn:"VpcId,computed"`
	SecurityGroupIngress []ingressRule `cfn:",unordered"`
	SecurityGroupEgress  []egressRule  `cfn:",unordered"`
	Tags                 kit.Tags
}

type groupCall = kit.Call[*ec2.Client, groupProperties]

func securityGroup() kit.Type[*ec2.Client, groupProperties] {
	return kit.Type[*ec2.Client, groupProperties]{
		Facts: kit.Facts{
			Creation: kit.Refuses, Eventual: true, FreshID: true,
			Name: &kit.Name{Property: "GroupName", Max: 255, Reserved: []string{"sg-"}},
			// Rules are written after a read, so a duplicate means that the read was stale.
			Errors:   map[string]providers.Class{duplicateRule: providers.Transient},
			ByDesign: map[string]string{"SecurityGroupIngress.SourceSecurityGroupName": byNameReason},
		},
		Validate: validateGroup,
		Find: func(c *groupCall) (string, error) {
			live, err := groupNamed(c, c.Name)
			return aws.ToString(live.GroupId), err
		},
		Create: createGroup,
		Read:   readGroup,
		Delete: func(c *groupCall) error {
			return deletedWithInterfaces(c, "group-id", kit.Err(c.Client.DeleteSecurityGroup(c.Ctx, &ec2.DeleteSecurityGroupInput{GroupId: &c.ID})))
		},
		Settings: []kit.Setting[*ec2.Client, groupProperties]{
			{
				On:  []string{"SecurityGroupEgress"},
				Put: func(c *groupCall) error { return putRules(c, outbound) },
				Read: func(c *groupCall, p *groupProperties) error {
					rules, err := readRules(c, outbound)
					p.SecurityGroupEgress = kit.To[[]egressRule](rules)
					return err
				},
			},
			{
				On:  []string{"SecurityGroupIngress"},
				Put: func(c *groupCall) error { return putRules(c, inbound) },
				Read: func(c *groupCall, p *groupProperties) error {
					rules, err := readRules(c, inbound)
					p.SecurityGroupIngress = kit.To[[]ingressRule](rules)
					return err
				},
			},
			{Put: func(c *groupCall) error {
				if c.Props.VpcID != "" {
					return nil
				}
				return kit.Err(readGroup(c)) // Only EC2 knows the default VPC's id.
			}},
		},
		Tagging: tagging[groupProperties](0),
	}
}

func (p *groupProperties) rules(d direction) []rule {
	if d == outbound {
		return kit.To[[]rule](p.SecurityGroupEgress)
	}
	return kit.To[[]rule](p.SecurityGroupIngress)
}

func validateGroup(p *groupProperties) error {
	for _, d := range []direction{inbound, outbound} {
		for index, r := range p.rules(d) {
			if err := r.validate(); err != nil {
				return fmt.Errorf("%s.%d: %w", d.property(), index, err)
			}
		}
	}
	return nil
}

func (d direction) property() string {
	if d == outbound {
		return "SecurityGroupEgress"
	}
	return "SecurityGroupIngress"
}

func listGroups[P any](c *kit.Call[*ec2.Client, P], input *ec2.DescribeSecurityGroupsInput) ([]types.SecurityGroup, error) {
	return paging.All(c.Ctx, ec2.NewDescribeSecurityGroupsPaginator(c.Client, input),
		func(page *ec2.DescribeSecurityGroupsOutput) []types.SecurityGroup { return page.SecurityGroups })
}

func groupNamed(c *groupCall, name string) (types.SecurityGroup, error) {
	input := &ec2.DescribeSecurityGroupsInput{GroupNames: []string{name}} // This looks in the default VPC.
	if c.Props.VpcID != "" {
		input = &ec2.DescribeSecurityGroupsInput{Filters: []types.Filter{filter("vpc-id", c.Props.VpcID), filter("group-name", name)}}
	}
	found, err := listGroups(c, input)
	// A filter takes the * that a name may hold for a wildcard.
	return oneWhere(found, err, func(g types.SecurityGroup) bool { return strings.EqualFold(aws.ToString(g.GroupName), name) })
}

// noteGroup sets the identity. Ref is the name if the template gives no VPC.
func noteGroup(c *groupCall, id, name, vpcID string) {
	c.ID, c.Ref = id, id
	if !c.Declares("VpcId") {
		c.Ref = name
	}
	c.Attr("Id", c.Ref)
	c.Attr("GroupId", id)
	c.Attr("VpcId", vpcID)
}

func createGroup(c *groupCall) error {
	input := kit.To[*ec2.CreateSecurityGroupInput](c.Props)
	input.TagSpecifications = tagsAtCreate(c.Operation, types.ResourceTypeSecurityGroup)
	out, err := c.Client.CreateSecurityGroup(c.Ctx, input)
	if err == nil {
		noteGroup(c, aws.ToString(out.GroupId), c.Name, c.Props.VpcID)
	}
	return err
}

func readGroup(c *groupCall) (*groupProperties, error) {
	var live types.SecurityGroup
	var err error
	if strings.HasPrefix(c.ID, "sg-") {
		live, err = one(listGroups(c, &ec2.DescribeSecurityGroupsInput{GroupIds: []string{c.ID}}))
	} else { // CloudFormation's physical id for a group of the default VPC is its name.
		live, err = groupNamed(c, c.ID)
	}
	if err != nil {
		return nil, err
	}
	noteGroup(c, aws.ToString(live.GroupId), aws.ToString(live.GroupName), aws.ToString(live.VpcId))
	return kit.To[*groupProperties](live), nil
}

// readRules leaves out the rules that are resources of their own, and the default ones while none is declared.
func readRules(c *groupCall, d direction) ([]rule, error) {
	found, err := ruleSet{c.Operation, c.Client, c.ID, d}.list()
	declared, siblings := kit.Keyed(c.Props.rules(d), rule.key), siblingRules(c, d)
	var rules []rule
	for _, live := range found {
		if wanted, ok := declared[live.key()]; ok {
			rules = append(rules, live.as(wanted))
		} else if !live.separate && !siblings[live.key()] && (len(declared) > 0 || !live.isDefault()) {
			rules = append(rules, live.rule)
		}
	}
	return rules, err
}

// siblingRules has the keys of the stack's separate rules. Those that Cloud Control or CloudFormation made have no tag.
func siblingRules(c *groupCall, d direction) map[string]bool {
	siblings := kit.To[[]separateRule](kit.Siblings[ingressProperties](c.Operation, "AWS::EC2::SecurityGroupIngress"))
	if d == outbound {
		siblings = kit.To[[]separateRule](kit.Siblings[egressProperties](c.Operation, "AWS::EC2::SecurityGroupEgress"))
	}
	keys := map[string]bool{}
	for _, sibling := range siblings {
		if sibling.GroupID == c.ID || sibling.GroupID == "" {
			keys[sibling.key()] = true
		}
	}
	return keys
}

// putRules brings one direction to the declared rules, and leaves alone those that the group never declared.
func putRules(c *groupCall, d direction) error {
	set, wanted := ruleSet{c.Operation, c.Client, c.ID, d}, kit.Keyed(c.Props.rules(d), rule.key)
	if c.Creating() && d == inbound { // There are none to read, unless an earlier call wrote them.
		if _, err := set.authorize(planRules(c, d, wanted, nil).add, nil); kit.Code(err) != duplicateRule {
			return err
		}
	}
	found, err := set.list()
	if err != nil {
		return err
	}
	if c.Creating() && d == outbound && len(found) == 0 {
		// Going on would leave the group open: the default rule is there, and cannot be seen yet.
		return kit.Errorf(providers.Transient, "EC2 does not show the new group's rules yet")
	}
	if d == outbound && len(wanted) == 0 {
		c.Warn("The security group %s declares no egress rule any longer. As in CloudFormation, the rule that allows all outbound traffic is not put back.", c.ID)
	}
	return planRules(c, d, wanted, found).apply(set)
}

// ruleChanges is what putRules has to do.
type ruleChanges struct {
	add, redescribe []rule
	// remove has the ids of the rules that go, and reclaim those of the stack's separate rules that the group now declares.
	remove, reclaim []string
}

func planRules(c *groupCall, d direction, wanted map[string]rule, found []liveRule) ruleChanges {
	var changes ruleChanges
	_, dropped := kit.Diff(c, func(p *groupProperties) map[string]rule { return kit.Keyed(p.rules(d), rule.key) })
	present := map[string]bool{}
	for _, live := range found {
		switch declared, ok := wanted[live.key()]; {
		case ok && live.separate && !c.Held(live.id):
			present[live.key()] = true
			c.Warn("The security group %s already has the rule %q as %s, a resource of another stack. That stays, and the traffic stops if it is deleted.",
				c.ID, live.key(), live.id)
		case ok && live.separate:
			// Made again, it has a new id, which the delete of the separate resource does not reach.
			changes.reclaim = append(changes.reclaim, live.id)
		case ok:
			present[live.key()] = true
			if declared.Description != live.Description {
				changes.redescribe = append(changes.redescribe, declared)
			}
		case !live.separate && slices.Contains(dropped, live.key()), live.isDefault() && len(wanted) > 0:
			changes.remove = append(changes.remove, live.id)
		}
	}
	for _, key := range kit.Keys(wanted) {
		if !present[key] {
			changes.add = append(changes.add, wanted[key])
		}
	}
	return changes
}

// apply adds before it removes, so that traffic which both allow is never dropped, unless the quota has no room.
func (r ruleChanges) apply(set ruleSet) error {
	if err := set.revoke(r.reclaim...); err != nil {
		return err
	}
	_, err := set.authorize(r.add, nil)
	full := kit.Code(err) == "RulesPerSecurityGroupLimitExceeded" && len(r.remove) > 0
	if err != nil && !full {
		return err
	}
	if err := set.revoke(r.remove...); err != nil {
		return err
	}
	if full {
		if _, err := set.authorize(r.add, nil); err != nil {
			return err
		}
	}
	return set.redescribe(r.redescribe...)
}
