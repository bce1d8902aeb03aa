"""The `fast` recipe: drivers and a face model that meet in an expression code."""

from functools import cached_property

import numpy as np
import torch

from enface.ahead import opencv_on_one_thread
from enface.arrays import Floats, Picture
from enface.avatar.compositing import stamp_label
from enface.avatar.file import EGO_DRIVER, FACE_DRIVER, AvatarParts, PersonArrays
from enface.avatar.manifest import AvatarManifest, Consent, PlateLayout
from enface.errors import EnfaceError
from enface.face.crowd import Crowd
from enface.face.pose import pivot, posed
from enface.inference.plate.contents import PlateContents
from enface.inference.plate.renderer import PlateRenderer
from enface.media.pictures import over, resized
from enface.networks.driver import INPUT_PX
from enface.progress import log, report
from enface.take.contact import BACKDROP
from enface.training import team
from enface.training.driver_learner import DriverLearner
from enface.training.export import to_onnx
from enface.training.face_learner import FaceLearner
from enface.training.faces import Face, crowd_faces
from enface.training.light import fit_shadings, light_reader
from enface.training.loop import Budget
from enface.training.memory import check_memory
from enface.training.recipe import PREVIEW_FRAMES, Job, Recipe, Stage, preview_sheet
from enface.training.recipes.fast.dataset import estimate_dataset_bytes, load_dataset
from enface.training.recipes.fast.expression_codes import (
    compute_idle_codes,
    compute_sampling_weights,
    fit_codes,
)
from enface.training.recipes.fast.face_model import estimate_grain, fit_face_model
from enface.training.recipes.fast.motion_graph import build_edges, get_frame_stride
from enface.training.recipes.fast.plate_encoding import (
    describe_clips,
    encode_streams,
    estimate_empty_room,
)

WORKING_BYTES = 1.0e9  # of memory, beside the frames
POOR_DRIVER_ERROR = 0.7


class FastRecipe(Recipe):
    name = "fast"
    revision = "4"
    default_budget = Budget(seconds=300)
    options = ("consent", "others")
    lacks = "which fits its own small networks to one person"

    @classmethod
    def check(cls, job: Job) -> None:
        [takes] = job.people.values()
        alone = [take for take in takes if take.manifest.ego is None]
        if 0 < len(alone) < len(takes):
            raise EnfaceError(
                f"{alone[0].path} has no glasses view and another take has one; "
                "prepare them all with --ego, or all without"
            )
        if alone:
            job.need_consent(f"{alone[0].path} has no glasses view, so it makes")
        if job.others:
            job.need_consent("--others help to make")

    @opencv_on_one_thread()
    def __init__(self, job: Job) -> None:
        super().__init__(job)
        [takes], device = job.people.values(), job.device
        self._takes, self._take = takes, takes[0]
        with team.together():
            held_bytes = estimate_dataset_bytes(takes) + WORKING_BYTES
            check_memory(held_bytes, 0, device, "close other programs")
        with team.together():
            report("Choosing calm frames")
            self._edges = build_edges(self._take)
            plate_frames = np.concatenate([edge.frames for edge in self._edges])
            self.dataset = dataset = load_dataset(takes, plate_frames)
        self.codes = codes = team.led(lambda: fit_codes(dataset))  # signs vary by machine
        if team.rank() == 0:  # before the drivers, so that a time budget covers it
            self.contents = self._build_contents()
        self._ego = DriverLearner(dataset.ego, codes, device) if dataset.ego else None
        self._face, self._mean_face = None, None
        if job.consent:
            crowd = Crowd.load()
            others = [Face.of_take(take, crowd.mean_face) for take in job.others]
            self._mean_face = crowd.mean_face
            self._face = FaceLearner(
                dataset, codes, crowd.mean_face, crowd_faces(crowd) + others, device
            )
        self._drivers = [driver for driver in (self._ego, self._face) if driver]
        self.stages = [Stage(1, [self._drivers])]  # the face driver's steps are not worth a core

    @torch.no_grad()
    def preview(self) -> Picture:
        """The strongest expression from each stretch of the validation frames."""
        rows, truths = self._preview_samples
        size = (self.job.size, self.job.size)
        poses = self.dataset.textures.poses[self.dataset.training_count + rows]
        strips = {}
        if self._ego:
            strips["Glasses view"] = [resized(ego, size) for ego in self._ego.held_crops[rows]]
        for driver in self._drivers:
            driver.network.eval()
            renderer = PlateRenderer(self.contents, BACKDROP, label=False)
            strips[f"Result of the {driver.name}"] = [
                stamp_label(renderer.render_frame(code, np.append(pose[:3], np.zeros(3)), 0))
                for code, pose in zip(driver.held_out_codes(rows).cpu().numpy(), poses, strict=True)
            ]
        return preview_sheet(strips | {"Truth": truths})

    def avatar(self, minutes: float) -> AvatarParts:
        for driver in self._drivers:
            driver.keep_best()
            if driver.best_error > POOR_DRIVER_ERROR:
                log.warning(
                    "This avatar will hardly follow your face: its %s's error is %.2f, and a "
                    "frozen face scores 1. Train for longer, and check on each take's contact "
                    "sheet that it shows the same person talking in every view.",
                    driver.name,
                    driver.best_error,
                )
        dataset, contents = self.dataset, self.contents
        lights = self.codes.light[dataset.get_training_rows(0)]
        reader = light_reader(dataset.ego, lights) if dataset.ego else None
        manifest = AvatarManifest(
            recipe=self.name,
            layout=contents.layout,
            ego=dataset.ego.view if dataset.ego else None,
            consent=Consent() if self._face else None,
            follows_light=reader is not None,
            has_background=contents.empty_room is not None,
            motion_rate=contents.fps,
            training=self.summary(minutes),
        )
        graphs = {}
        if self._ego:
            crop = torch.zeros(1, INPUT_PX, INPUT_PX, 3, dtype=torch.uint8)
            graphs[EGO_DRIVER] = to_onnx(self._ego.driver, crop=crop)
        if self._face:
            graphs[FACE_DRIVER] = self._face.graph()
        arrays = PersonArrays(
            rest_code=compute_idle_codes(dataset, self.codes)[0],
            neutral=posed(dataset.neutral, contents.origin, pivot(dataset.neutral)).astype(
                np.float32
            ),
            usual_crop=self._ego.usual_crop() if self._ego else None,
            mean_face=self._mean_face,
            light_weights=reader[0] if reader else None,
            light_range=reader[1] if reader else None,
            shadings=fit_shadings(dataset, lights) if reader else None,
        )
        return AvatarParts(manifest, graphs, {"": arrays}, contents)

    def _build_contents(self) -> PlateContents:
        take, dataset, edges = self._take, self.dataset, self._edges
        fps = take.manifest.rate / get_frame_stride(take)
        report("Fitting the face")
        face_model = fit_face_model(dataset, self.codes)
        rest_code, blink_code = compute_idle_codes(dataset, self.codes)
        report("Encoding the plates")
        has_room = take.manifest.has_background
        return PlateContents(
            layout=PlateLayout(
                size=self.job.size, frame=take.geometry, grain=estimate_grain(dataset)
            ),
            fps=fps,
            face_model=face_model,
            graph=describe_clips(edges, dataset, self.codes),
            blink_offset=blink_code - rest_code,
            empty_room=estimate_empty_room(take, edges[0].nodes[0]) if has_room else None,
            streams=encode_streams(take, edges, fps),
        )

    @cached_property
    def _preview_samples(self) -> tuple[Floats, list[Picture]]:
        """Rows among the validation frames, and their true images."""
        dataset, weights = self.dataset, compute_sampling_weights(self.codes.validation)
        groups = np.array_split(np.arange(len(weights)), min(PREVIEW_FRAMES, len(weights)))
        rows = np.array([group[weights[group].argmax()] for group in groups])
        truths = [
            self._takes[dataset.take_indices[row]].front(dataset.frame_indices[row][None])[0]
            for row in dataset.training_count + rows
        ]
        size = (self.job.size, self.job.size)
        return rows, [over(resized(truth, size), BACKDROP) for truth in truths]
