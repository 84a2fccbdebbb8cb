package iam

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/iam/types"

	"updraft/providers/internal/kit"
	"updraft/providers/internal/paging"
)

type membershipProperties struct {
	GroupName string   `cfn:",required"`
	Users     []string `cfn:",required,unordered"`
}

type membershipCall = kit.Call[*iam.Client, membershipProperties]

// membership is AWS::IAM::UserToGroupAddition. It has no identity in AWS, and claims each user's place in the group.
func membership() kit.Type[*iam.Client, membershipProperties] {
	return kit.Type[*iam.Client, membershipProperties]{
		Facts: kit.Facts{Creation: kit.Repeats, Global: true, Eventual: true, Name: &kit.Name{Max: 128}},
		ID:    func(c *membershipCall) string { return c.Name },
		Describe: func(c *membershipCall) {
			c.Attr("Id", c.ID)
			c.Claims = c.Props.places()
		},
		// The first user makes it exist, so that a failure with a later one leaves a record to roll back.
		Create: func(c *membershipCall) error {
			places := c.Props.places()
			return each(places[:min(1, len(places))], atPlace(c, join))
		},
		Settings: []kit.Setting[*iam.Client, membershipProperties]{{On: []string{"GroupName", "Users"}, Put: func(c *membershipCall) error {
			add, remove := kit.DiffSet(c, (*membershipProperties).places)
			if c.Creating() && len(add) > 0 && !c.Request.Resumed {
				add = add[1:]
			}
			return exchange(add, slices.DeleteFunc(remove, c.Held), atPlace(c, join), atPlace(c, leave))
		}}},
		Read:   readMembership,
		Delete: deleteMembership,
	}
}

// places returns group|user for each user, sorted.
func (p *membershipProperties) places() []string {
	return kit.Keys(kit.Keyed(p.Users, func(user string) string { return kit.JoinID(p.GroupName, user) }))
}

func atPlace(c *membershipCall, do func(ctx context.Context, client *iam.Client, group, user string) error) func(*string) error {
	return func(place *string) error {
		group, user, _ := strings.Cut(*place, "|")
		return do(c.Ctx, c.Client, group, user)
	}
}

func join(ctx context.Context, client *iam.Client, group, user string) error {
	return kit.Err(client.AddUserToGroup(ctx, &iam.AddUserToGroupInput{GroupName: &group, UserName: &user}))
}

func removeFromGroup(ctx context.Context, client *iam.Client, group, user string) error {
	return kit.Err(client.RemoveUserFromGroup(ctx, &iam.RemoveUserFromGroupInput{GroupName: &group, UserName: &user}))
}

// leave is expel for a user or group that may be gone.
func leave(ctx context.Context, client *iam.Client, group, user string) error {
	return kit.IgnoreMissing(user, removeFromGroup(ctx, client, group, user))
}

func groupsOf(ctx context.Context, client *iam.Client, user string) ([]string, error) {
	pages := iam.NewListGroupsForUserPaginator(client, &iam.ListGroupsForUserInput{UserName: &user})
	return paging.All(ctx, pages, func(page *iam.ListGroupsForUserOutput) (names []string) {
		for _, group := range page.Groups {
			names = append(names, aws.ToString(group.GroupName))
		}
		return names
	})
}

func membersOf(ctx context.Context, client *iam.Client, group string) ([]string, error) {
	return paging.All(ctx, iam.NewGetGroupPaginator(client, &iam.GetGroupInput{GroupName: &group}), func(page *iam.GetGroupOutput) []string {
		return mapped(page.Users, func(user types.User) *string { return user.UserName })
	})
}

// deleteMembership reports that a user or the group is missing only after it has tried every place.
func deleteMembership(c *membershipCall) error {
	var missing error
	for _, prior := range c.Priors {
		for _, place := range slices.DeleteFunc(prior.places(), c.Held) {
			if err := atPlace(c, removeFromGroup)(&place); kit.IsNotFound(err) {
				missing = err
			} else if err != nil {
				return err
			}
		}
	}
	return missing
}

// readMembership lists the declared users that are members. The group's other members are not its business.
func readMembership(c *membershipCall) (*membershipProperties, error) {
	members, err := membersOf(c.Ctx, c.Client, c.Props.GroupName)
	users := among(c.Props.Users, members)
	if err != nil || len(users) == 0 && len(c.Props.Users) > 0 {
		return nil, cmp.Or(err, kit.NotFound())
	}
	return &membershipProperties{c.Props.GroupName, users}, nil
}

// among returns the declared names that IAM lists, in whatever letter case.
func among(declared, listed []string) []string {
	return slices.DeleteFunc(slices.Clone(declared), func(name string) bool {
		return !slices.ContainsFunc(listed, func(other string) bool { return strings.EqualFold(name, other) })
	})
}
