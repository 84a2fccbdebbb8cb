package secretsmanager

import (
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager/types"

	"updraft/providers"
	"updraft/providers/internal/kit"
)

type secretProperties struct {
	Name                 string
	Description          *string     `default:""`
	KmsKeyID             *string     `cfn:"KmsKeyId" default:""`
	SecretString         string      `cfn:",writeonly" sdk:"-"`
	GenerateSecretString *generation `cfn:",writeonly"`
	Tags                 kit.Tags
}

type generation struct {
	PasswordLength          *int64 `range:"1 4096"`
	ExcludeCharacters       string
	ExcludeLowercase        *bool
	ExcludeUppercase        *bool
	ExcludeNumbers          *bool
	ExcludePunctuation      *bool
	IncludeSpace            *bool
	RequireEachIncludedType *bool
	SecretStringTemplate    kit.Document
	GenerateStringKey       string
}

type secretCall = kit.Call[*secretsmanager.Client, secretProperties]

func secret() kit.Type[*secretsmanager.Client, secretProperties] {
	arn := regexp.MustCompile(`^arn:.*:secret:(.*)-\w{6}$`)
	return kit.Type[*secretsmanager.Client, secretProperties]{
		Facts: kit.Facts{
			Creation: kit.Token,
			FreshID:  true,
			Eventual: true,
			Name:     &kit.Name{Property: "Name", Max: 512, FromID: func(id string) string { return arn.ReplaceAllString(id, "$1") }},
			ByDesign: map[string]string{"ReplicaRegions": "Replicas live in other regions, and have to be waited for there."},
		},
		Validate: validateSecret,
		Find: func(c *secretCall) (string, error) {
			live, err := describeSecret(c, c.Name)
			if err != nil {
				return "", err
			}
			return aws.ToString(live.ARN), nil
		},
		Describe: func(c *secretCall) { c.Attr("Id", c.ID) },
		Create:   createSecret,
		Read:     readSecret,
		Update: func(c *secretCall) error {
			return kit.Err(c.Client.UpdateSecret(c.Ctx, &secretsmanager.UpdateSecretInput{
				SecretId: &c.ID, Description: c.Props.Description, KmsKeyId: c.Props.KmsKeyID,
			}))
		},
		// As in CloudFormation, there is no recovery window, during which the name would stay taken.
		Delete: func(c *secretCall) error {
			return kit.Err(c.Client.DeleteSecret(c.Ctx, &secretsmanager.DeleteSecretInput{SecretId: &c.ID, ForceDeleteWithoutRecovery: new(true)}))
		},
		Settings: []kit.Setting[*secretsmanager.Client, secretProperties]{
			{On: []string{"SecretString", "GenerateSecretString"}, InCreate: true, Put: putSecretValue},
		},
		Tagging: kit.Tagging[*secretsmanager.Client, secretProperties]{
			Add: func(c *secretCall, tags map[string]string) error {
				return kit.Err(c.Client.TagResource(c.Ctx, &secretsmanager.TagResourceInput{SecretId: &c.ID, Tags: kit.To[[]types.Tag](tags)}))
			},
			Remove: func(c *secretCall, keys []string) error {
				return kit.Err(c.Client.UntagResource(c.Ctx, &secretsmanager.UntagResourceInput{SecretId: &c.ID, TagKeys: keys}))
			},
		},
	}
}

func validateSecret(p *secretProperties) error {
	g := p.GenerateSecretString
	if g == nil {
		return nil
	}
	_, isObject := g.SecretStringTemplate.Value().(map[string]any)
	switch {
	case p.SecretString != "":
		return errors.New("give only one of SecretString and GenerateSecretString")
	case (g.SecretStringTemplate != "" || g.GenerateStringKey != "") && (!isObject || g.GenerateStringKey == ""):
		return errors.New("GenerateSecretString needs both GenerateStringKey and a JSON object as SecretStringTemplate, or neither")
	}
	return nil
}

// secretValue returns the declared value, or a newly generated one, or nil.
func secretValue(c *secretCall) (*string, error) {
	g := c.Props.GenerateSecretString
	if g == nil {
		return kit.Optional(c.Props.SecretString), nil
	}
	out, err := c.Client.GetRandomPassword(c.Ctx, kit.To[*secretsmanager.GetRandomPasswordInput](g))
	if err != nil {
		return nil, err
	}
	if object, ok := g.SecretStringTemplate.Value().(map[string]any); ok {
		object[g.GenerateStringKey] = aws.ToString(out.RandomPassword)
		return kit.DocumentOf(object).Text(), nil
	}
	return out.RandomPassword, nil
}

func createSecret(c *secretCall) error {
	input := kit.To[*secretsmanager.CreateSecretInput](c.Props)
	input.ClientRequestToken = &c.Token
	var err error
	if input.SecretString, err = secretValue(c); err != nil {
		return err
	}
	out, err := c.Client.CreateSecret(c.Ctx, input)
	switch {
	case err == nil:
		c.Created(aws.ToString(out.ARN))
	case strings.Contains(err.Error(), "for deletion"):
		// Even a forced delete holds the name for some seconds.
		return &providers.Error{Class: providers.Transient, Err: err}
	}
	return err
}

// putSecretValue writes only if the template's value changed, however dirty the record is: the current value may be
// a generated or rotated password that is in use. A value that the template drops stays.
func putSecretValue(c *secretCall) error {
	if !slices.ContainsFunc(c.Priors, func(prior *secretProperties) bool {
		return prior.SecretString != c.Props.SecretString || !reflect.DeepEqual(prior.GenerateSecretString, c.Props.GenerateSecretString)
	}) {
		return nil
	}
	value, err := secretValue(c)
	if err != nil || value == nil {
		return err
	}
	_, err = c.Client.PutSecretValue(c.Ctx, &secretsmanager.PutSecretValueInput{SecretId: &c.ID, SecretString: value, ClientRequestToken: &c.Token})
	if kit.Code(err) == "ResourceExistsException" {
		return nil // An earlier call with this token stored the password that it had generated.
	}
	return err
}

func describeSecret(c *secretCall, id string) (*secretsmanager.DescribeSecretOutput, error) {
	live, err := c.Client.DescribeSecret(c.Ctx, &secretsmanager.DescribeSecretInput{SecretId: &id})
	if err == nil && live.DeletedDate != nil {
		err = kit.NotFound()
	}
	return live, err
}

func readSecret(c *secretCall) (*secretProperties, error) {
	live, err := describeSecret(c, c.ID)
	if err != nil {
		return nil, err
	}
	p, declared := kit.To[*secretProperties](live), aws.ToString(c.Props.KmsKeyID)
	if p.KmsKeyID != nil {
		p.KmsKeyID = new(kit.KeyAsDeclared(declared, *p.KmsKeyID))
	} else if strings.HasSuffix(declared, "alias/aws/secretsmanager") {
		p.KmsKeyID = &declared // The service's own key is not shown.
	}
	return p, nil
}
