"""`clickprint topics`."""

from shlex import join

import click

from clickprint.streams.cli.options import options
from clickprint.streams.config.servers import DEFAULT_PARTITIONS
from clickprint.streams.config.settings import Settings


@click.command()
@options("kafka_user", "topic", "replicas", "partitions", "topic_prefix", "group")
def topics(settings: Settings) -> None:
    """Print the topics and ACLs that `serve` needs, as commands for Kafka's own tools.

    Set KAFKA to their connection flags, such as "--bootstrap-server HOST:PORT --command-config admin.properties".
    """
    from clickprint.streams.kafka import topics as kafka

    needed = kafka.topics(settings, settings.partitions or DEFAULT_PARTITIONS).values()
    replicas = ["--replication-factor", str(settings.replicas)] if settings.replicas else []
    for topic in needed:
        config = [word for name, value in topic.config.items() for word in ("--config", f"{name}={value}")]
        words = ["--create", "--if-not-exists", "--topic", topic.name, "--partitions", str(topic.partitions)]
        click.echo(f"kafka-topics.sh $KAFKA {join(words + replicas + config)}")
    allow = ["--add", "--allow-principal", f"User:{settings.kafka_user or 'clickprint'}"]
    for rights in dict.fromkeys(topic.rights for topic in needed):
        words = [word for right in rights for word in ("--operation", right)]
        words += [word for topic in needed if topic.rights == rights for word in ("--topic", topic.name)]
        click.echo(f"kafka-acls.sh $KAFKA {join(allow + words)}")
    groups = [word for group in kafka.groups(settings) for word in ("--group", group)]
    click.echo(f"kafka-acls.sh $KAFKA {join([*allow, '--operation', 'Read', *groups])}")
