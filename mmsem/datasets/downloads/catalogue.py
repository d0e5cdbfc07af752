"""Public data sets: where they are, and where `make run` expects them."""

from mmsem.datasets.downloads.fetching import ManyFiles, OneFile, Source
from mmsem.datasets.downloads.unpacking import members, one_member, photos_by_name, things_concept_names

_GITHUB = "https://raw.githubusercontent.com"
_FLICKR = "https://github.com/jbrownlee/Datasets/releases/download/Flickr8k"
_MEN = f"{_GITHUB}/benathi/word2gm/56bda7d964b2eede9b0280e7b9a3b9cdbb06fa38/evaluation_data/MEN"
_VECTO = (
    f"{_GITHUB}/vecto-ai/word-benchmarks/9b61d0e067e2e68af22160d09450f82d9544cd70/word-categorization/monolingual/en"
)
_ARTICLES = f"{_GITHUB}/JohanMadsen/02807_Project/acb54d6bfce26289b151b0b1a91ed74acbaf6774/Data/Dataset1"
_ARTICLE_FILES = {"AA": 100, "AB": 100, "AC": 48}  # In each of WikiExtractor's folders.
_OSF = "https://osf.io/download"

SOURCES: dict[str, list[Source]] = {
    "wikipedia": [
        ManyFiles(
            _ARTICLES,
            "sha256:1afadd43bc4618824fe2cbab06435a01af69e740d1b696a70e614e2f70789627",
            "wikipedia-2018",
            tuple(f"{folder}/wiki_{number:02}" for folder, count in _ARTICLE_FILES.items() for number in range(count)),
        )
    ],
    "text8": [
        OneFile(
            "https://mattmahoney.net/dc/text8.zip",
            "sha256:a6640522afe85d1963ad56c05b0ede0a0c000dddc9671758a6cc09b7a38e5232",
            "wikipedia/text8.zip",
        )
    ],
    "flickr8k": [
        OneFile(
            f"{_FLICKR}/Flickr8k_text.zip",
            "md5:bf6c1abcb8e4a833b7f922104de18627",
            "flickr8k/Flickr8k_text",
            members("*.txt"),
        ),
        OneFile(
            f"{_FLICKR}/Flickr8k_Dataset.zip",
            "md5:f18a1e2920de5bd84dae7cf08ec78978",
            "flickr8k/Flicker8k_Dataset",
            members("*.jpg"),
        ),
    ],
    "coco": [
        OneFile(
            "http://images.cocodataset.org/annotations/annotations_trainval2017.zip",
            "sha256:113a836d90195ee1f884e704da6304dfaaecff1f023f49b6ca93c4aaae470268",
            "coco/annotations/captions_val2017.json",
            one_member("captions_val2017.json"),
        ),
        OneFile(
            "http://images.cocodataset.org/zips/val2017.zip",
            "sha256:4f7e2ccb2866ec5041993c9cf2a952bbed69647b115d0f74da7ce8f4bef82f05",
            "coco/val2017",
            members("*.jpg"),
        ),
    ],
    "things": [
        OneFile(
            f"{_OSF}/b2a4j/",
            "md5:920638c5bbc905048ca583a6dcbdc016",
            "things/triplets-validation.txt",
            name="validationset.txt",
        ),
        OneFile(
            f"{_OSF}/sz2ux/",
            "sha256:03dbe77972f9466ff8baa0da604d9f5104f677bf77cc602faebfa03a290fb51c",
            "things/unique_id.txt",
            things_concept_names,
            name="items1854names.tsv",
        ),
        OneFile(f"{_OSF}/wb36u/", None, "things/photos", photos_by_name, name="images_THINGSplus-CC0.zip"),
    ],
    "benchmarks": [
        OneFile(
            f"{_MEN}/MEN_dataset_lemma_form.dev",
            "md5:4ead5d464a247e71e7a6da4bcc7fb015",
            "benchmarks/MEN/MEN_dataset_lemma_form.dev",
        ),
        OneFile(
            f"{_MEN}/MEN_dataset_lemma_form.test",
            "md5:7ed3dbe4186d5a71b7e75404cbe8efdd",
            "benchmarks/MEN/MEN_dataset_lemma_form.test",
        ),
        OneFile(
            "https://gabrilovich.com/resources/data/wordsim353/wordsim353.zip",
            "sha256:4f12a5fe9650184662306f8ae72c7e6bb44c2627e0275e9f9c6eb067e3441a22",
            "benchmarks/wordsim353.csv",
            one_member("combined.csv"),
        ),
        OneFile(
            "https://fh295.github.io/SimLex-999.zip",
            "sha256:30f40eb18f41b08b65dfbc328f473e8b69ba444b1c9d053c1adde2324fc76315",
            "benchmarks/SimLex-999.txt",
            one_member("SimLex-999.txt"),
        ),
        OneFile(f"{_VECTO}/ap.csv", "md5:60858f613020cbf10d53bbbfec6c1f25", "benchmarks/ap.csv"),
        OneFile(f"{_VECTO}/battig.csv", "md5:347bb8cc4fddf14df49597c1b82f51bc", "benchmarks/battig.csv"),
        OneFile(
            f"{_GITHUB}/julieweeds/BLESS/dbae2c4e0eea4cec0e6a9fff9caff5799e4319d4/data/BLESS.txt",
            "md5:2a6479b753b49e8d5db04c5c40d84338",
            "benchmarks/BLESS.txt",
        ),
        OneFile(
            f"{_GITHUB}/ArtsEngine/concreteness/0e52728a0c419c7755924b6c8b9d467b3c01720b/Concreteness_ratings_Brysbaert_et_al_BRM.txt",
            "md5:6f8c80d298988f8bcb1b754dbc0a1d39",
            "benchmarks/concreteness.txt",
        ),
    ],
}
