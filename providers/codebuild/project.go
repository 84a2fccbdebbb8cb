package codebuild

import (
	"cmp"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/codebuild"
	"github.com/aws/aws-sdk-go-v2/service/codebuild/types"

	"updraft/providers/internal/kit"
)

type projectCall = kit.Call[*codebuild.Client, projectProperties]

func project() kit.Type[*codebuild.Client, projectProperties] {
	return kit.Type[*codebuild.Client, projectProperties]{
		Facts: kit.Facts{
			Creation: kit.Refuses, Name: &kit.Name{Property: "Name", Max: 150},
			Kept: []string{"Description", "TimeoutInMinutes", "QueuedTimeoutInMinutes", "ConcurrentBuildLimit", "AutoRetryLimit", "Cache", "LogsConfig"},
		},
		Describe: func(c *projectCall) {
			c.Attr("Arn", projectARN(c))
			c.Attr("Id", c.ID)
		},
		Create: func(c *projectCall) error {
			return kit.Err(c.Client.CreateProject(c.Ctx, kit.To[*codebuild.CreateProjectInput](c.Props)))
		},
		Read:   readProject,
		Update: updateProject,
		Delete: deleteProject,
		Settings: []kit.Setting[*codebuild.Client, projectProperties]{
			{On: []string{"Visibility", "ResourceAccessRole"}, Put: putVisibility},
			{On: []string{"Triggers"}, Put: putWebhook},
		},
		Tagging: kit.Tagging[*codebuild.Client, projectProperties]{
			Add:    func(c *projectCall, tags map[string]string) error { return editTags(c, tags, nil) },
			Remove: func(c *projectCall, keys []string) error { return editTags(c, nil, keys) },
		},
	}
}

func projectARN(c *projectCall) *string { return new(c.ARN("codebuild", "project/"+c.ID)) }

// defaultKey is what encrypts a project's artifacts unless the template names a key.
func defaultKey(c *projectCall) string { return c.ARN("kms", "alias/aws/s3") }

func getProject(c *projectCall) (*types.Project, error) {
	out, err := c.Client.BatchGetProjects(c.Ctx, &codebuild.BatchGetProjectsInput{Names: []string{c.ID}})
	if err != nil {
		return nil, err
	}
	if len(out.Projects) == 0 {
		return nil, kit.NotFound()
	}
	return &out.Projects[0], nil
}

func readProject(c *projectCall) (*projectProperties, error) {
	live, err := getProject(c)
	if err != nil {
		return nil, err
	}
	p, declared := kit.To[*projectProperties](live), c.Props
	p.EncryptionKey = kit.UnlessDefault(kit.KeyAsDeclared(declared.EncryptionKey, p.EncryptionKey), declared.EncryptionKey, defaultKey(c))
	p.ServiceRole = roleAsDeclared(declared.ServiceRole, p.ServiceRole)
	p.BadgeEnabled = new(live.Badge != nil && live.Badge.BadgeEnabled)
	if p.Triggers = kit.To[*triggers](live.Webhook); p.Triggers != nil {
		p.Triggers.Webhook = new(true)
	} else if !declared.hasWebhook() {
		p.Triggers = declared.Triggers // Without a webhook, the rest has no effect.
	}
	return p, nil
}

// roleAsDeclared is for a role that the template gives by name, and CodeBuild returns by ARN.
func roleAsDeclared(declared, arn string) string {
	if kit.After("/")(arn) == declared {
		return declared
	}
	return arn
}

// updateProject sends an empty value for each part that was removed, since what is left out stays.
func updateProject(c *projectCall) error {
	input := kit.To[*codebuild.UpdateProjectInput](c.Props)
	input.Tags = nil
	if c.Changed("EncryptionKey") {
		input.EncryptionKey = new(cmp.Or(c.Props.EncryptionKey, defaultKey(c)))
	}
	if c.Changed("VpcConfig") {
		input.VpcConfig = cmp.Or(input.VpcConfig, &types.VpcConfig{})
	}
	if c.Changed("BuildBatchConfig") {
		input.BuildBatchConfig = cmp.Or(input.BuildBatchConfig, &types.ProjectBuildBatchConfig{})
	}
	return kit.Err(c.Client.UpdateProject(c.Ctx, input))
}

// deleteProject takes the webhook off first, or it would stay in the source repository.
func deleteProject(c *projectCall) error {
	if slices.ContainsFunc(c.Priors, (*projectProperties).hasWebhook) {
		if err := deleteWebhook(c); err != nil {
			return err
		}
	}
	return kit.Err(c.Client.DeleteProject(c.Ctx, &codebuild.DeleteProjectInput{Name: &c.ID}))
}

// editTags reads first, since CodeBuild only replaces the whole set.
func editTags(c *projectCall, add map[string]string, remove []string) error {
	live, err := getProject(c)
	if err != nil {
		return err
	}
	tags := kit.EditTags(kit.TagsIn(live), add, remove)
	return kit.Err(c.Client.UpdateProject(c.Ctx, &codebuild.UpdateProjectInput{Name: &c.ID, Tags: kit.To[[]types.Tag](tags)}))
}

func putVisibility(c *projectCall) error {
	visibility := cmp.Or(types.ProjectVisibilityType(c.Props.Visibility), types.ProjectVisibilityTypePrivate)
	if c.Creating() && visibility == types.ProjectVisibilityTypePrivate && c.Props.ResourceAccessRole == "" {
		return nil
	}
	return kit.Err(c.Client.UpdateProjectVisibility(c.Ctx, &codebuild.UpdateProjectVisibilityInput{
		ProjectArn: projectARN(c), ProjectVisibility: visibility, ResourceAccessRole: kit.Optional(c.Props.ResourceAccessRole),
	}))
}

func (p *projectProperties) hasWebhook() bool {
	return p.Triggers != nil && aws.ToBool(p.Triggers.Webhook)
}

func deleteWebhook(c *projectCall) error {
	return kit.IgnoreMissing(c.Client.DeleteWebhook(c.Ctx, &codebuild.DeleteWebhookInput{ProjectName: &c.ID}))
}

// putWebhook makes the webhook anew if its scope changed, which UpdateWebhook cannot do.
func putWebhook(c *projectCall) error {
	wanted := c.Props.hasWebhook()
	if !c.Creating() && (!wanted || c.Changed("Triggers.ScopeConfiguration")) {
		if err := deleteWebhook(c); err != nil {
			return err
		}
	}
	if !wanted {
		return nil
	}
	create := &codebuild.CreateWebhookInput{ProjectName: &c.ID}
	kit.Mirror(create, c.Props.Triggers)
	if _, err := c.Client.CreateWebhook(c.Ctx, create); kit.Code(err) != "ResourceAlreadyExistsException" {
		return err
	}
	update := &codebuild.UpdateWebhookInput{FilterGroups: [][]types.WebhookFilter{}}
	if c.Changed("Triggers.BuildType") {
		update.BuildType = types.WebhookBuildTypeBuild
	}
	kit.Mirror(update, create)
	return kit.Err(c.Client.UpdateWebhook(c.Ctx, update))
}
