"""The service's settings, from the environment."""

from pydantic import Field, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

from embeddings.embedder import DEFAULT_MODEL
from graph.model.data import Thresholds
from graph.workers import usable_cores


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="LOREBASE_",
        env_ignore_empty=True,
        validate_by_name=True,
        env_nested_delimiter="_",
        env_nested_max_split=1,
    )

    neo4j_uri: str = Field("", validation_alias="NEO4J_URI")
    neo4j_username: str = Field("neo4j", validation_alias="NEO4J_USERNAME")
    neo4j_password: SecretStr = Field(SecretStr(""), validation_alias="NEO4J_PASSWORD")
    neo4j_database: str | None = Field(None, validation_alias="NEO4J_DATABASE")  # by default, the home database
    model: str = DEFAULT_MODEL
    admin_token: SecretStr | None = None
    # It lets nobody in. The service reads it only to tell an operator who took it for the admin token.
    client_token: SecretStr | None = Field(None, validation_alias="LOREBASE_TOKEN")
    owner_key: SecretStr | None = None
    webhook_secret: SecretStr | None = None
    webhook_secrets: SecretStr | None = None
    join: Thresholds = Thresholds()  # LOREBASE_JOIN_MIN_OVERLAP, and so on
    host: str = "127.0.0.1"
    rate: float = Field(100, gt=0)  # requests a second from one caller, with a minute's worth at once
    embeds: bool = True  # off on a replica that leaves the making of vectors to others
    readers: int = Field(usable_cores() - 1, ge=0)  # the most processes that a busy service starts for reads
    cached_documents: int = Field(1_000_000, gt=0)  # symbols, files, commits and statements, over all repos
